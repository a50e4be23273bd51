"""Real node processes, and a probe that talks to them over DDS on loopback."""

import os
from contextlib import closing
from importlib.util import find_spec
from itertools import count

import pytest

if not (find_spec("rclpy") and find_spec("fspc_ros.srv")):  # `make test` provides both.
    collect_ignore_glob = ["test_*.py"]
else:
    from demo.client import loopback_environment
    from fspc_ros.ros.runtime.dds import profile_environment

    from .harness import Probe

_numbers = count()


@pytest.fixture(scope="session", autouse=True)
def ros_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"):
            patch.delenv(name, raising=False)
        variables = loopback_environment(60 + os.getpid() % 8) | profile_environment()
        variables["ROS_HOME"] = str(tmp_path_factory.mktemp("ros_home"))
        for name, value in variables.items():
            patch.setenv(name, value)
        yield


def new_probe(folder):
    """In a namespace of its own, so that tests never hear each other."""
    return closing(Probe(f"/test_{os.getpid()}_{next(_numbers)}", folder))


@pytest.fixture
def probe(tmp_path):
    """`probe.start(**parameters)` runs a node beside it until the test ends."""
    with new_probe(tmp_path) as fresh:
        yield fresh


@pytest.fixture(scope="session")
def _shared_probe(tmp_path_factory, ros_environment):
    with new_probe(tmp_path_factory.mktemp("shared")) as shared:
        shared.start()
        yield shared


@pytest.fixture
def live(_shared_probe):
    """A probe whose node is running, with default settings, an empty bank and an empty map."""
    _shared_probe.begin_test()
    yield _shared_probe
    _shared_probe.end_test()
