"""The shipped Fast DDS profiles, on whichever version is installed."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fspc_ros.ros.runtime.dds import profile_environment

CONFIG = Path(__file__).parents[2] / "config"
VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
NODE = "import rclpy; rclpy.init(); rclpy.create_node('profiled').destroy_node()"


@pytest.fixture
def no_profile(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def chosen(no_profile):
    """The variable that this Fast DDS reads, and the name of the nodes' profile."""
    [(variable, path)] = profile_environment().items()
    return variable, Path(path).name


def complaints(variable, profile):
    environment = os.environ | {variable: str(profile), "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp"}
    node = subprocess.run(
        [sys.executable, "-c", NODE], env=environment, capture_output=True, text=True, check=True
    )
    lines = (node.stdout + node.stderr).splitlines()
    return [line for line in lines if "XMLPARSER" in line or "PROFILES_FILE" in line]


def test_the_nodes_profile_and_the_portable_one_are_read_without_complaint(chosen, tmp_path):
    variable, name = chosen
    for profile in {name, "fastdds.xml"}:
        assert complaints(variable, CONFIG / profile) == []
    (tmp_path / "wrong.xml").write_text("<profiles><wrong/></profiles>")
    assert complaints(variable, tmp_path / "wrong.xml")  # So the variable is the right one.


def test_the_profiles_differ_only_in_the_times_that_version_3_spells_differently():
    def settings(name):
        profiles = ElementTree.parse(CONFIG / name).getroot()
        return [
            ElementTree.canonicalize(ElementTree.tostring(part), strip_text=True)
            for profile in profiles
            for part in profile
        ]

    portable = [part for part in settings("fastdds2.xml") if "heartbeatPeriod" not in part]
    assert settings("fastdds.xml") == portable


@pytest.mark.parametrize("variable", VARIABLES)
def test_a_users_own_profile_is_left_alone(no_profile, monkeypatch, variable):
    monkeypatch.setenv(variable, "mine.xml")
    assert profile_environment() == {}


def test_a_ros_without_fast_dds_gets_no_profile(no_profile, monkeypatch, tmp_path):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    assert profile_environment() == {}
