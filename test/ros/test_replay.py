"""A bag played into the node."""

import os
import subprocess
import sys
from pathlib import Path

from rosgraph_msgs.msg import Clock

from fspc_ros.io.bag_writer import write_bag
from fspc_ros.io.cloud import Scan

from . import stage


def test_the_player_points_the_node_at_its_topic_and_plays_clouds_tf_and_clock(live, tmp_path):
    topic = f"{live.get_namespace()}/recorded"
    stamps = [live.stamp + 1 + 0.2 * frame for frame in range(4)]
    scans = [Scan(stage.capture().xyz, "", stamp, live.frame, stage.POSE) for stamp in stamps]
    write_bag(tmp_path / "bag", scans, topic)
    live.set(topic="points", tf_timeout=5)
    ticks = live.hear("clock", Clock)
    player = live.launch("replay", bag=tmp_path / "bag", listener="fspc", use_sim_time=True)
    assert player.wait(120) == 0
    live.stamp = stamps[-1]
    assert len(live.detections_at(live.stamp).detections) == 3
    assert live.get("topic") == topic
    assert live.find().header.frame_id == "map"
    assert ticks[-1].clock.sec == int(stamps[-1])


def test_a_missing_bag_is_named(probe):
    assert probe.launch("replay", bag="nowhere.bag").wait(120) == 1
    assert "nowhere.bag does not exist" in probe.log


def test_the_demo_plays_a_users_bag_and_saves_a_picture(tmp_path):
    scans = [Scan(stage.capture().xyz, "", 1 + 0.2 * n, "camera", stage.POSE) for n in range(6)]
    write_bag(tmp_path / "my bag", scans, "/depth/points")
    command = [sys.executable, "-m", "demo", "--bag", "my bag"]
    path = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
    env = os.environ | {"PYTHONPATH": path}
    demo = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False
    )
    assert demo.returncode == 0, demo.stderr
    assert "The map holds 3 objects" in demo.stdout
    assert (tmp_path / "out/demo.png").read_bytes().startswith(b"\x89PNG")
