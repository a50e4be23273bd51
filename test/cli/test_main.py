import subprocess
import sys
from dataclasses import fields

import numba
import pytest
import torch

from fspc_ros import __version__
from fspc_ros.cli.option_groups import RecognitionOptions
from fspc_ros.compute import limit_threads


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "fspc_ros.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "torch", "numba", "pydantic", "scipy", "matplotlib"}
    assert all(name in done.stdout for name in ("classify", "teach", "bank"))


def test_version(fspc):
    assert fspc("--version").out.strip() == __version__


def test_an_error_is_one_line(fspc):
    outcome = fspc("classify", "absent.pcd")
    assert outcome.code == 1
    assert outcome.err.endswith("absent.pcd does not exist") and "\n" not in outcome.err


@pytest.fixture
def restore_threads():
    counts = numba.get_num_threads(), torch.get_num_threads()
    yield
    limit_threads(counts[1])
    numba.set_num_threads(counts[0])


def test_every_command_bounds_its_threads(fspc, restore_threads):
    limit_threads(2)
    assert fspc("bank", "list", "--threads", 1).code == 0
    assert (numba.get_num_threads(), torch.get_num_threads()) == (1, 1)
    assert fspc("bank", "list", "--threads", 0).code == 2


@pytest.mark.parametrize("command", ["classify", "teach", "view", "label", "adapt"])
def test_a_command_offers_every_option_of_its_group(fspc, command):
    shown = fspc(command, "--help").out
    assert all(f"--{each.name.replace('_', '-')} " in shown for each in fields(RecognitionOptions))
