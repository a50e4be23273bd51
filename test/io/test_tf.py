import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp

from fspc_ros.io.cloud import Scan
from fspc_ros.io.poses.imu import ImuGravity
from fspc_ros.io.poses.locating import locate
from fspc_ros.io.poses.tf import TransformError, TransformPendingError, TransformTree

QUARTER_ROLL = (np.sqrt(0.5), 0, 0, np.sqrt(0.5))


@pytest.fixture
def tree(ros2):
    """A robot that drives along x at 1 m/s from 100 s to 101 s, with two sensors."""
    tree = TransformTree()
    tree.add(ros2.transform("base", "/camera", 0, (0, 0, 1), QUARTER_ROLL), static=True)
    tree.add(ros2.transform("/base", "imu", 0, (0, 2, 0)), static=True)
    for stamp in (100, 101):
        tree.add(ros2.transform("odom", "base", stamp, (stamp - 100, 0, 0)))
    return tree


def test_links_compose_either_way_and_slashes_do_not_matter(tree):
    assert_allclose(
        tree.lookup("/odom", "camera", 100.25) @ (0, 1, 0, 1), (0.25, 0, 2, 1), atol=1e-9
    )
    assert_allclose(
        tree.lookup("camera", "odom", 100.25) @ (0.25, 0, 2, 1), (0, 1, 0, 1), atol=1e-9
    )
    assert_allclose(tree.lookup("odom", "base")[:3, 3], (1, 0, 0))


def test_frames_on_one_body_need_no_odometry(tree):
    assert_allclose(tree.lookup("imu", "camera", 5.0)[:3, 3], (0, -2, 1))


@pytest.mark.parametrize("seed", range(10))
def test_rotations_are_interpolated_the_short_way(ros2, seed):
    ends, tree = Rotation.random(2, seed), TransformTree()
    for stamp, turn in enumerate(ends.as_quat()):
        tree.add(ros2.transform("a", "b", stamp, turn=turn))
    wanted = Slerp([0, 1], ends)(0.3).as_matrix()
    assert_allclose(tree.lookup("a", "b", 0.3)[:3, :3], wanted, atol=1e-9)


def test_a_failure_names_frames_and_gap(tree):
    with pytest.raises(TransformPendingError, match=r"'camera' to 'odom'.*0\.050 s after"):
        tree.lookup("odom", "camera", 101.05)
    with pytest.raises(TransformError, match=r"97\.000 s before.*use_sim_time"):
        tree.lookup("odom", "camera", 3.0)
    with pytest.raises(TransformError, match=r"'lidar' to 'odom'.*base, camera, imu, odom"):
        tree.lookup("odom", "lidar", 100.0)


def test_a_stamp_of_zero_means_the_latest_unless_tf_was_there(ros2, tree):
    scan = Scan(np.empty((0, 3)), frame_id="base")
    assert locate(scan, tree, ImuGravity(), "odom").pose[0, 3] == 1
    for stamp in (0, 1):
        tree.add(ros2.transform("odom", "base", stamp, (stamp + 5, 0, 0)))
    assert locate(scan, tree, ImuGravity(), "odom").pose[0, 3] == 5


def test_a_slow_map_correction_holds_until_the_next(ros2, tree):
    assert (tree.fixed_frame("camera"), tree.fixed_frame("lidar")) == ("odom", None)
    tree.add(ros2.transform("map", "odom", 95, (0, 5, 0)))
    assert tree.fixed_frame("camera") == "map"
    assert_allclose(tree.lookup("map", "base", 101)[:3, 3], (1, 5, 0))


def test_a_looping_bag_replaces_moving_links_and_keeps_static_ones(ros2, tree):
    for stamp in (102, 103, 104, 105):
        tree.add(ros2.transform("odom", "base", stamp, (30, 0, 0)))
    for stamp in (100.1, 100.2, 100.3):
        tree.add(ros2.transform("odom", "base", stamp, (7, 0, 0)))
    with pytest.raises(TransformPendingError):
        tree.lookup("odom", "camera", 101)
    tree.clear_dynamic(after=101)
    assert_allclose(tree.lookup("odom", "camera")[:3, 3], (7, 0, 1))
    tree.clear_dynamic()
    assert tree.fixed_frame("camera") is None
    assert_allclose(tree.lookup("base", "camera")[:3, 3], (0, 0, 1))


def test_broken_transforms_and_loops_do_no_harm(ros2, tree):
    tree.add(ros2.transform("odom", "base", 102, (np.nan, 0, 0)))
    tree.add(ros2.transform("odom", "base", 103, turn=(0, 0, 0, 0)))
    tree.add(ros2.transform("camera", "odom", 100))
    assert_allclose(tree.lookup("odom", "base")[:3, 3], (1, 0, 0))


def test_an_imu_gives_up_from_its_mean_acceleration(ros2, tree):
    imu = ImuGravity()
    for step in range(10):
        imu.add(ros2.imu(100 + step / 100, (3 * (-1) ** step, 0, 9.8)))
    assert_allclose(imu.up("camera", 100.05, tree), (0, 1, 0), atol=1e-9)
    assert imu.up("camera", 105, tree) is None
    assert imu.up("lidar", 100.05, tree) is None


def test_an_imus_own_orientation_wins(ros2, tree):
    imu = ImuGravity()
    imu.add(ros2.imu(100, (5, 0, 0), QUARTER_ROLL))
    assert_allclose(imu.up("imu", 100, tree), (0, 1, 0), atol=1e-9)


def test_frames_that_are_no_longer_sent_do_not_pile_up(ros2, tree):
    for number in range(3000):
        tree.add(ros2.transform("odom", f"object_{number}", 100 + number))
    with pytest.raises(TransformError, match="does not link"):
        tree.lookup("odom", "object_0")
    assert_allclose(tree.lookup("odom", "object_2999"), np.eye(4))
    assert_allclose(tree.lookup("odom", "camera")[:3, 3], (1, 0, 1))


@pytest.mark.parametrize("strays", [[0], [0, 0, 0, 0], [95], [110], [1e9], [0, 1e9, 50]])
def test_stray_stamps_cost_neither_tf_nor_the_imu_its_history(ros2, tree, strays):
    imu = ImuGravity()
    for stamp in (100, 100.5, 101, *strays, 101.5):
        imu.add(ros2.imu(stamp, (0, 0, 9.8)))
    for stamp in strays:
        tree.add(ros2.transform("odom", "base", stamp, (50, 0, 0)))
        assert_allclose(tree.lookup("odom", "base", 100.5)[:3, 3], (0.5, 0, 0))
    tree.add(ros2.transform("odom", "base", 102, (2, 0, 0)))
    assert_allclose(tree.lookup("odom", "base", 100.5)[:3, 3], (0.5, 0, 0))
    assert_allclose(tree.lookup("odom", "base")[:3, 3], (2, 0, 0))
    with pytest.raises(TransformPendingError):
        tree.lookup("odom", "base", 102.1)
    assert_allclose(imu.up("imu", 100, tree), (0, 0, 1))


def test_a_link_that_is_seldom_sent_is_interpolated(ros2, tree):
    for stamp in range(106, 140, 5):
        tree.add(ros2.transform("odom", "base", stamp, (stamp - 100, 0, 0)))
        assert tree.lookup("odom", "base", stamp - 1)[0, 3] == pytest.approx(stamp - 101)


def test_a_rewind_drops_the_imus_earlier_run(ros2, tree):
    imu = ImuGravity()
    for stamp in range(100, 106):
        imu.add(ros2.imu(stamp, (9.8, 0, 0)))
    for stamp in (100.0, 100.01, 100.02):
        imu.add(ros2.imu(stamp, (0, 0, 9.8)))
    assert_allclose(imu.up("imu", 100, tree), (0, 0, 1))


def test_a_scan_has_its_pose_in_every_fixed_frame(ros2, tree):
    tree.add(ros2.transform("map", "odom", 100, (0, 5, 0)))
    scan = locate(Scan(np.empty((0, 3)), "", 100.5, "camera"), tree, ImuGravity(), "map")
    assert list(scan.other_poses) == ["odom"] and scan.viewpoint is None
    assert_allclose(scan.other_poses["odom"][:3, 3], (0.5, 0, 1))
    assert_allclose(scan.pose[:3, 3], (0.5, 5, 1))


def test_a_cloud_in_a_fixed_frame_is_seen_from_the_sensor_or_else_the_base(ros2, tree):
    def viewpoint(frame, stamp=100.5, can_wait=False):
        scan = Scan(np.empty((0, 3)), "", stamp, frame)
        return locate(scan, tree, ImuGravity(), "map", can_wait).viewpoint

    tree.add(ros2.transform("map", "odom", 100, (0, 5, 0)))
    tree.add(ros2.transform("odom", "pallet", 100.5, (9, 9, 9)))
    assert_allclose(viewpoint("odom"), (0.5, 0, 1))
    assert_allclose(viewpoint("map"), (0.5, 5, 1))
    assert viewpoint("odom", 101.1) is None
    with pytest.raises(TransformPendingError):
        viewpoint("odom", 101.1, can_wait=True)
    tree.add(ros2.transform("elsewhere", "camera", 0), static=True)
    assert_allclose(viewpoint("odom"), (0.5, 0, 0))
