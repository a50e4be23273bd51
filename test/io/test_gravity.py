"""TF's up, checked against a simulated room and an IMU."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from fspc_ros.cli.inputs.recognition import read_scans
from fspc_ros.cli.option_groups import InputOptions
from fspc_ros.geometry.transforms import pose_from, quaternion_of, transform
from fspc_ros.io.cloud import Scan
from fspc_ros.io.gravity.check import GravityCheck
from fspc_ros.io.poses.imu import ImuGravity
from fspc_ros.io.poses.tf import TransformTree
from fspc_ros.simulation.imaging.raster import look_at
from fspc_ros.simulation.mesh import box, moved
from fspc_ros.simulation.scene import Scene
from fspc_ros.simulation.sensors import depth_camera

BODY = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])  # from optical
Z = np.array([0.0, 0.0, 1.0])


def turn(axis, degrees):
    return pose_from((0, 0, 0), Rotation.from_euler(axis, degrees, degrees=True).as_quat())


@cache
def view(eye=(0, 0, 1.2), target=(2.5, 0.3, 0.2)):
    """Optical points and their true pose, in a room with a wall at x = 3.5."""
    meshes = [
        moved(box(9, 9, 0.1), z=-0.1),
        moved(box(9, 9, 0.1), z=2.5),
        moved(box(0.1, 9, 2.5), 3.55),
        moved(box(0.5, 0.4, 0.4), 2.2, 0.6),
        moved(box(0.4, 0.4, 0.7), 2.4, -0.5),
    ]
    scene = Scene.of([("carton", mesh) for mesh in meshes], np.zeros((1, 3)), np.zeros((1, 3)))
    pose = look_at(np.array(eye, float), np.array(target, float))
    return depth_camera(scene, np.random.default_rng(0), pose, 120).xyz, pose


def scan_of(xyz, pose, frame="camera_link"):
    return Scan(xyz, "", 0.0, frame, pose, pose[2, :3], "odom")


@pytest.fixture
def play(ros2):
    """Checks scans at 10 Hz, each with the IMU's up or None. Returns them, and what was said."""

    def play(steps):
        imu, said, checked = ImuGravity(), [], []
        check = GravityCheck(TransformTree(), imu, said.append)
        for step, (scan, felt) in enumerate(steps):
            if felt is not None:
                imu.add(ros2.imu(100 + step / 10, 9.8 * felt, frame=scan.frame_id))
            checked.append(check.correct(replace(scan, stamp=100 + step / 10)))
        return checked, said

    return play


PITCHED, LEVEL = ((0, 0, 1.2), (2.5, 0.3, 0.2)), ((0, 0, 0.5), (3, 0.4, 0.5))
FAULTS = {  # The frame's name, points_from_optical, and what TF has for frame_from_optical.
    "optical points in a body frame": ("camera_link", np.eye(4), BODY),
    "body points in an optical frame": ("camera_optical", BODY, np.eye(4)),
    "upside down": ("camera_optical", turn("z", 180), np.eye(4)),
    "upside down in a body frame": ("camera_link", turn("z", 180), BODY),
}


@pytest.mark.parametrize("aim", [PITCHED, LEVEL])
@pytest.mark.parametrize("fault", FAULTS)
def test_points_are_turned_into_the_axes_of_their_frame(play, fault, aim):
    (xyz, pose), (frame, sent, told) = view(*aim), FAULTS[fault]
    scan = scan_of(transform(sent, xyz), pose @ np.linalg.inv(told), frame)
    checked, said = play([(scan, None)] * 6)
    assert_allclose(transform(scan.pose, checked[-1].xyz), transform(pose, xyz), atol=1e-5)
    assert len(said) == 1


@pytest.mark.parametrize("roll", [0, 90, 180, 270])
@pytest.mark.parametrize(
    "aim",
    [
        PITCHED,
        LEVEL,
        ((2.9, 2, 1.2), (3.5, 2, 1.2)),  # A wrist before a wall,
        ((2.9, 2, 1.2), (3.5, 2, 0.6)),  # and looking down it.
        ((1.5, 0, 2.1), (3.5, 0, 2.1)),  # Ceiling and wall, but no floor.
        ((1.5, 0, 1.0), (3.5, 0, 2.5)),
        ((2.2, 0, 2.0), (2.25, 0, 0)),
    ],
)
def test_a_right_tf_is_left_alone_wherever_the_camera_looks(play, aim, roll):
    xyz, pose = view(*aim)
    scan = scan_of(transform(turn("z", roll), xyz), pose @ turn("z", -roll))
    checked, said = play([(scan, None)] * 4)
    assert not said and checked[-1].xyz is scan.xyz and checked[-1].up is scan.up


@pytest.mark.parametrize("tilt", [20, 30, 90, 180])
def test_a_tilted_odom_is_overruled_after_seconds_and_only_by_an_imu(play, tilt):
    xyz, pose = view()
    scan = scan_of(xyz, turn("y", tilt) @ pose, "camera_optical")
    checked, said = play([(scan, pose[2, :3])] * 40)
    assert checked[25].up is scan.up
    assert_allclose(checked[-1].up, pose[2, :3], atol=1e-6)
    assert said == [f"'odom' is tilted by {tilt} degrees: gravity comes from the IMU"]
    assert not play([(scan, None)] * 12)[1]


def test_a_tilt_is_remembered_when_map_appears(play):
    xyz, pose = view()
    in_odom = scan_of(xyz, turn("y", 30) @ pose)
    in_map = replace(scan_of(xyz, turn("x", 40) @ pose), fixed_frame="map")
    in_map = replace(in_map, other_poses={"odom": in_odom.pose})
    checked, said = play([(in_odom, pose[2, :3])] * 35 + [(in_map, None)])
    assert_allclose(checked[-1].up, pose[2, :3], atol=1e-6)
    assert len(said) == 1


@pytest.mark.parametrize(
    "event", ["braking", "long braking", "steep ramp", "starting on a ramp", "IMU askew"]
)
def test_what_a_robot_goes_through_changes_nothing(play, event):
    xyz, pose = view()
    scan = scan_of(xyz, pose)

    def felt(degrees):
        return Z @ (turn("y", degrees) @ pose)[:3, :3]

    def on_ramp(degrees):  # Wheel odometry has it level.
        return scan_of(xyz, turn("y", degrees) @ pose), felt(0)

    steps = {
        "braking": [(scan, felt(30))] * 15 + [(scan, felt(0))] * 20,
        "long braking": [(scan, felt(25))] * 50,
        "steep ramp": [(scan, felt(0))] * 15 + [on_ramp(20)] * 50,
        "starting on a ramp": [on_ramp(10)] * 50,
        "IMU askew": [(scan, felt(90))] * 50,
    }[event]
    checked, said = play(steps)
    assert not said and checked[-1].up is steps[-1][0].up


def record(ros, path, xyz, pose, count, felt=None):
    entries = []
    for t in 100 + np.arange(count) / 10:
        link = ros.tf("odom", "sensor", t, pose[:3, 3], quaternion_of(pose[:3, :3]))
        entries += [(t, "/points", ros.cloud(xyz, stamp=t)), (t, "/tf", link)]
        if felt is not None:
            entries.append((t, "/imu", ros.imu(t, 9.8 * felt, frame="sensor")))
    return ros.write(path, entries)


@pytest.mark.parametrize("count", [1, 50])
def test_a_bag_is_right_from_its_first_frame_unless_the_check_is_off(ros2, tmp_path, caplog, count):
    xyz, pose = view()
    tilted = record(ros2, tmp_path / "a", xyz, turn("y", 30) @ pose, count, pose[2, :3])
    body = record(ros2, tmp_path / "b", xyz, pose @ BODY.T, count)

    def read(path, check):
        return list(read_scans(path, InputOptions(check_gravity=check)))

    assert_allclose([scan.up for scan in read(tilted, True)], [pose[2, :3]] * count, atol=1e-6)
    assert_allclose(read(body, True)[0].xyz, transform(BODY, xyz), atol=1e-5)
    assert len(caplog.records) == 2
    assert_allclose(read(tilted, False)[-1].up, (turn("y", 30) @ pose)[2, :3], atol=1e-6)
    assert_allclose(read(body, False)[-1].xyz, xyz)
