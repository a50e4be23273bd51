import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fspc_ros.io.sources import scans


def drive(ros, points, stamps, frame="lidar"):
    entries = [(t, "/points", ros.cloud(points, stamp=t, frame=frame)) for t in stamps]
    return entries + [(t, "/tf", ros.tf("odom", "lidar", t, (t - 100, 0, 0))) for t in stamps]


def test_map_takes_over_from_odom_when_it_appears(ros2, tmp_path, points):
    late = [(102, "/tf", ros2.tf("map", "odom", 102, (0, 5, 0)))]
    found = list(scans(ros2.write(tmp_path / "a", drive(ros2, points, (100, 101, 102)) + late)))
    assert [scan.fixed_frame for scan in found] == ["odom", "odom", "map"]
    assert_allclose(found[2].other_poses["odom"][:3, 3], (2, 0, 0))


def test_clouds_in_odom_have_a_viewpoint(ros2, tmp_path, points):
    found = scans(ros2.write(tmp_path / "a", drive(ros2, points, (100, 101), "odom")))
    assert_allclose([scan.viewpoint for scan in found], [(0, 0, 0), (1, 0, 0)])


def test_a_first_cloud_without_a_stamp_does_not_cost_the_bag_its_tf(ros2, tmp_path, points):
    unstamped = [(99.9, "/points", ros2.cloud(points, frame="lidar"))]
    found = scans(ros2.write(tmp_path / "a", unstamped + drive(ros2, points, np.arange(100, 103))))
    assert [scan.pose[0, 3] for scan in found] == [0, 0, 1, 2]


@pytest.mark.parametrize(
    ("parent", "child", "why"),
    [("odom", "base_link", "'lidar' to 'odom'.*tf_static"), ("start", "lidar", "'start' stands")],
)
def test_tf_that_gives_no_map_says_why(ros2, tmp_path, points, caplog, parent, child, why):
    entries = [(1, "/points", ros2.cloud(points, stamp=1, frame="lidar"))]
    (scan,) = scans(ros2.write(tmp_path / "a", [*entries, (1, "/tf", ros2.tf(parent, child, 1))]))
    assert scan.pose is None and re.search(why, caplog.text)


@pytest.mark.parametrize("unstamped", [{3}, set(range(10))])
def test_a_cloud_without_a_stamp_has_the_pose_of_its_arrival(ros2, tmp_path, points, unstamped):
    times = 100 + np.arange(10) / 10
    entries = drive(ros2, points, times)
    for i in unstamped:
        entries[i] = (times[i], "/points", ros2.cloud(points, frame="lidar"))
    found = scans(ros2.write(tmp_path / "a", entries))
    assert_allclose([scan.pose[0, 3] for scan in found], times - 100, atol=1e-6)
