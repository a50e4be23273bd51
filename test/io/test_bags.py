import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from demo.bag_writer import write_bag
from fspc_ros.errors import InputError
from fspc_ros.geometry.transforms import pose_from
from fspc_ros.io.bags.reader import Bag
from fspc_ros.io.cloud import Scan
from fspc_ros.io.messages.pointcloud2 import decode
from fspc_ros.io.sources import count_scans, find_sources, scans

QUARTER_ROLL = (np.sqrt(0.5), 0, 0, np.sqrt(0.5))
KINDS = [
    ("ros1", "a.bag"),
    ("ros1", "a.mcap"),
    ("ros2", "a"),
    ("ros2", "a.db3"),
    ("ros2", "a.mcap"),
]


def clouds(ros, points, stamps, topic="/points"):
    return [(stamp, topic, ros.cloud(points, stamp=stamp, frame="/sensor")) for stamp in stamps]


def driving(ros, stamps, delay=0.0):
    return [(t + delay, "/tf", ros.tf("odom", "base", t, (t - 100, 0, 0))) for t in stamps]


def mount(ros, time):
    return [(time, "/tf_static", ros.tf("base", "sensor", 0, (0, 0, 1), QUARTER_ROLL))]


@pytest.mark.parametrize(("version", "name"), KINDS)
def test_every_container_gives_poses_though_tf_comes_late(request, tmp_path, points, version, name):
    ros = request.getfixturevalue(version)
    entries = clouds(ros, points, (100.1, 100.6)) + driving(ros, np.arange(100, 101, 0.25), 0.05)
    path = ros.write(tmp_path / name, entries + mount(ros, 109))
    first, second = scans(path)
    assert_array_equal(second.xyz, points)
    assert (first.stamp, first.frame_id, first.fixed_frame) == (100.1, "sensor", "odom")
    assert_allclose(second.pose[:3, 3], (0.6, 0, 1))
    assert_allclose(second.up, (0, 1, 0), atol=1e-9)
    assert count_scans(path) == 2


def test_ros1_messages_convert_for_a_ros2_publisher(ros1, ros2, tmp_path, points):
    with Bag(ros1.write(tmp_path / "a.bag", clouds(ros1, points, [1]))) as bag:
        data = bag.cdr(next(bag.records(["/points"])))
    assert_array_equal(
        decode(ros2.store.deserialize_cdr(data, "sensor_msgs/msg/PointCloud2")), points
    )


def test_a_frame_without_its_transform_is_skipped_and_reported(ros2, tmp_path, points, caplog):
    entries = clouds(ros2, points, (99, 100.2)) + driving(ros2, (100, 100.4)) + mount(ros2, 99)
    assert [scan.stamp for scan in scans(ros2.write(tmp_path / "a", entries))] == [100.2]
    assert "skipped 1 of 2" in caplog.text and "'sensor' to 'odom'" in caplog.text


def test_tf_on_another_clock_is_left_out_unless_it_was_asked_for(ros2, tmp_path, points, caplog):
    entries = [(100.1, "/points", ros2.cloud(points, stamp=3)), *driving(ros2, (100, 100.4))]
    path = ros2.write(tmp_path / "a", entries + mount(ros2, 100))
    assert [scan.pose for scan in scans(path)] == [None]
    assert "97.000 s" in caplog.text
    with pytest.raises(InputError, match="use_sim_time"):
        list(scans(path, fixed_frame="odom"))


def test_another_robots_tf_is_not_mixed_in(ros2, tmp_path, points):
    entries = clouds(ros2, points, [100], "/a/points")
    for time, name in ((100, "a"), (100.01, "b")):
        entries.append((time, f"/{name}/tf", ros2.tf("odom", "sensor", 100, (time, 0, 0))))
    (scan,) = scans(ros2.write(tmp_path / "fleet", entries))
    assert scan.pose[0, 3] == 100


def test_without_a_fixed_frame_the_imu_gives_up(ros2, tmp_path, points):
    imu = [(100.05, "/imu", ros2.imu(100.05, (0, 0, 9.8), frame="base"))]
    (scan,) = scans(
        ros2.write(tmp_path / "a", clouds(ros2, points, [100]) + imu + mount(ros2, 100))
    )
    assert scan.pose is None
    assert_allclose(scan.up, (0, 1, 0), atol=1e-9)


@pytest.mark.parametrize(("version", "name"), KINDS[::2])
def test_depth_images_are_found_among_others(request, tmp_path, version, name):
    ros = request.getfixturevalue(version)
    depth = np.full((6, 8), 2000, np.uint16)
    entries = [
        (1, "/cam/depth/image", ros.image(depth, "16UC1")),
        (1, "/cam/ir/image", ros.image(depth, "mono16")),
        (1, "/cam/color/image/compressed", ros.compressed("jpeg", b"")),
    ]
    with pytest.raises(InputError, match="no CameraInfo on /cam/depth/camera_info"):
        list(scans(ros.write(tmp_path / f"without_{name}", entries)))
    entries.append((5, "/cam/depth/camera_info", ros.camera_info((6, 8))))
    (scan,) = scans(ros.write(tmp_path / name, entries))
    assert_allclose(scan.xyz[0, 0], (-0.07, -5 / 110, 2), 1e-6)


def test_several_cloud_topics_or_none_list_what_the_bag_has(ros2, tmp_path, points):
    entries = clouds(ros2, points, [1], "/front") + clouds(ros2, points, [1, 2], "/rear")
    path = ros2.write(tmp_path / "two", entries)
    for topic in (None, "/side"):
        with pytest.raises(InputError, match="/rear  sensor_msgs/msg/PointCloud2  2 messages"):
            list(scans(path, topic))
    assert len(list(scans(path, "rear"))) == 2
    with pytest.raises(InputError, match=r"(?s)no PointCloud2 or depth topic.*/tf  tf2_msgs"):
        list(scans(ros2.write(tmp_path / "none", driving(ros2, [100]))))


def test_a_broken_frame_costs_only_itself(ros2, tmp_path, points, caplog):
    broken = (2, "/points", replace(ros2.cloud(points), width=99))
    assert (
        len(list(scans(ros2.write(tmp_path / "a", [*clouds(ros2, points, (1, 3)), broken])))) == 2
    )
    assert "99 points" in caplog.text


@pytest.mark.parametrize(("version", "name"), [kind for kind in KINDS if "." in kind[1]])
def test_a_bag_that_is_cut_short_is_named(request, tmp_path, points, version, name):
    ros = request.getfixturevalue(version)
    path = ros.write(tmp_path / name, clouds(ros, points, range(1, 40)))
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=f"cannot read .*{path.name}"):
        list(scans(path))


def test_a_written_bag_reads_back(tmp_path, points):
    pose = pose_from((1, 2, 3), QUARTER_ROLL)
    write_bag(tmp_path / "a", [Scan(points, stamp=1.7e9 + 0.25, frame_id="camera", pose=pose)])
    (scan,) = scans(tmp_path / "a" / "metadata.yaml")
    assert_array_equal(scan.xyz, points)
    assert_allclose(scan.pose, pose, atol=1e-9)
    assert (scan.stamp, scan.frame_id, scan.fixed_frame) == (1.7e9 + 0.25, "camera", "map")
    with pytest.raises(InputError, match="exists"):
        write_bag(tmp_path / "a", [])


def test_memory_does_not_grow_with_a_bags_length(tmp_path):
    xyz, peaks = np.ones((20_000, 3), np.float32), []
    for length in (30, 30, 300):
        path = tmp_path / f"bag{len(peaks)}"
        write_bag(path, (Scan(xyz, stamp=i / 10, pose=np.eye(4)) for i in range(length)))
        tracemalloc.start()
        assert sum(1 for _ in scans(path)) == length
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_a_folder_gives_its_bags_and_clouds_in_natural_order(tmp_path, points):
    write_bag(tmp_path / "day" / "run", [Scan(points)])
    for name in ("s10.xyz", "s2.PCD", "._s2.pcd", "README.txt", "photo.png"):
        (tmp_path / name).touch()
    (tmp_path / "day" / "loop").symlink_to(tmp_path)
    assert [path.name for path in find_sources(tmp_path)] == ["run", "s2.PCD", "s10.xyz"]


def test_folders_that_link_to_each_other_are_walked_once(tmp_path):
    for name, other in ("ab", "ba"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.xyz").touch()
        (tmp_path / name / "link").symlink_to(tmp_path / other)
    assert [path.name for path in find_sources(tmp_path / "a")] == ["a.xyz", "b.xyz"]
