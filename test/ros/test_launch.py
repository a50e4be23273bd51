"""The launch file, through the real `ros2 launch`. The ROS wheels do not have one."""

import shutil
import signal
import subprocess

import pytest

from fspc_ros.features.model import SHIPPED

from .harness import START_SECONDS

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs the ros2 command")


def test_arguments_beat_the_file_which_beats_the_defaults_in_a_namespace(probe):
    file = probe.folder / "params.yaml"
    file.write_text(
        "/**:\n  ros__parameters:\n    max_range: 4\n"
        "fspc:\n  ros__parameters:\n    preset: lidar\n    min_range: 0.4\n"
    )
    arguments = {"namespace": probe.get_namespace(), "params_file": file, "bank": probe.bank}
    arguments |= {"preset": "room", "use_sim_time": "True", "fixed_frame": "none", "model": SHIPPED}
    command = ["ros2", "launch", "fspc_ros", "classify.launch.py"]
    command += [f"{name}:={value}" for name, value in arguments.items()]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as launch:
        try:
            probe.wait_for(probe.clouds.get_subscription_count, "the node to start", START_SECONDS)
            names = ("preset", "max_range", "min_range", "use_sim_time", "bank")
            assert [probe.get(name) for name in names] == ["room", 4.0, 0.4, True, str(probe.bank)]
            assert probe.get("model") == str(SHIPPED)
            assert len(probe.show()) == 3
        finally:
            launch.send_signal(signal.SIGINT)
    assert launch.returncode == 0
