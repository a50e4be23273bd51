"""Finding a depth image's CameraInfo, mending it, and the unit of its depths."""

import struct
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rosbags import rosbag1

from fspc_ros.cli.inputs.recognition import read_scans
from fspc_ros.cli.option_groups import InputOptions
from fspc_ros.errors import InputError
from fspc_ros.io.messages.camera_info import lens_of

SHAPE = (240, 320)
DEPTH = np.full(SHAPE, 2000, np.uint16)
CORNER = np.array([-159.5 / 277, -119.5 / 277, 1]) * 2


def read(path, unit="m", camera_info=None):
    return list(read_scans(path, InputOptions(unit=unit, camera_info=camera_info)))


def info(ros, focal=277.0, shape=SHAPE, frame="sensor"):
    message = ros.camera_info(shape, focal, focal, (shape[1] - 1) / 2, (shape[0] - 1) / 2)
    return replace(message, header=ros.header(0, frame))


def record(ros, path, infos, depth=DEPTH):
    image = ros.image(depth, "16UC1" if depth.dtype == np.uint16 else "32FC1")
    entries = [(time, "/cam/depth/image", image) for time in (1, 2)]
    return ros.write(path, entries + [(1, topic, each) for topic, each in infos.items()])


@pytest.mark.parametrize("scale", [0.25, 0.5, 0.75, 2, 4])
def test_intrinsics_of_another_size_are_refused(ros2, tmp_path, scale):
    stale = ros2.camera_info(SHAPE, 277 * scale, 277 * scale, 160 * scale - 0.5, 120 * scale - 0.5)
    with pytest.raises(InputError, match=r"CameraInfo's centre .* does not fit its 320x240 image"):
        read(record(ros2, tmp_path / "a", {"/cam/depth/camera_info": stale}))


def test_k_serves_where_only_p_is_stale_and_that_is_said_once(ros2, tmp_path, caplog):
    stale = replace(info(ros2), p=info(ros2, 100, (480, 640)).p)
    scans = read(record(ros2, tmp_path / "a", {"/cam/depth/camera_info": stale}))
    assert_allclose(scans[0].xyz[0, 0], CORNER, 1e-5)
    assert caplog.text.count("K is used in place of P") == 1


@pytest.mark.parametrize("centre", [(170, 110), (159.5, 30), (200, 119.5)])
def test_a_real_lens_or_a_cropped_strip_is_left_alone(ros2, centre):
    lens = lens_of(ros2.camera_info(SHAPE, 277, 277, *centre), SHAPE, False)
    assert lens == ((277, 277, *centre), (), "")


@pytest.mark.parametrize(
    "intrinsics", [(277, 277, 0, 0), (277, 277, 40, 60), (277, 277, 400, 120), (1.9, 1.9, 160, 120)]
)
def test_impossible_intrinsics_are_refused(ros2, intrinsics):
    with pytest.raises(InputError, match="CameraInfo"):
        lens_of(ros2.camera_info(SHAPE, *intrinsics), SHAPE, False)


def test_the_only_camera_info_that_fits_is_found(ros2, tmp_path):
    infos = {
        "/cam/depth/camera_info": info(ros2, 900, (720, 1280)),
        "/cam/color/camera_info": info(ros2, 400, frame="color"),
        "/calibration": info(ros2),
    }
    assert_allclose(read(record(ros2, tmp_path / "a", infos))[0].xyz[0, 0], CORNER, 1e-5)


@pytest.mark.parametrize(
    ("frame", "refusal"), [("sensor", "several CameraInfo.*/a, /b"), ("other", "no other has")]
)
def test_the_user_names_it_where_that_is_unclear(ros2, tmp_path, frame, refusal):
    infos = {"/a": info(ros2, 400, frame=frame), "/b": info(ros2, frame=frame)}
    path = record(ros2, tmp_path / "a", infos)
    with pytest.raises(InputError, match=f"{refusal}.*--camera-info"):
        read(path)
    with pytest.raises(InputError, match="no CameraInfo on c"):
        read(path, camera_info="c")
    assert_allclose(read(path, camera_info="b")[0].xyz[0, 0], CORNER, 1e-5)


@pytest.mark.parametrize(
    ("depth", "unit"),
    [(DEPTH, "m"), (DEPTH, "mm"), (DEPTH // 10, "cm"), (DEPTH.astype("f4"), "mm")],
)
def test_the_unit_is_that_of_the_depths(ros2, tmp_path, depth, unit):
    path = record(ros2, tmp_path / "a", {"/cam/depth/camera_info": info(ros2)}, depth)
    assert_allclose(read(path, unit)[0].xyz[0, 0], CORNER, 1e-5)


def test_the_unit_applies_to_a_bags_clouds(ros2, tmp_path, points):
    path = ros2.write(tmp_path / "a", [(1, "/points", ros2.cloud(points * 1000))])
    assert_allclose(read(path, "mm")[0].xyz, points, 1e-6)


@pytest.mark.parametrize("unit_is_in_the_image", [True, False])
def test_a_realsense_viewer_recording(ros1, tmp_path, unit_is_in_the_image):
    """Laid out as librealsense's ros_writer.cpp does it, with an L515's unit."""
    sensor, path = "/device_0/sensor_0", tmp_path / "a.bag"
    messages = {
        f"{sensor}/Depth_0/image/data": ros1.image(DEPTH * 4, "mono16"),
        f"{sensor}/Depth_0/info/camera_info": replace(info(ros1, frame=""), P=np.zeros(12)),
        f"{sensor}/Infrared_1/image/data": ros1.image(DEPTH.astype("u1"), "8UC1"),
        f"{sensor}/Infrared_1/info/camera_info": info(ros1, 300, frame=""),
        "/device_0/sensor_2/Accel_0/imu/data": ros1.imu(0, (0, -9.8, 0), frame="sensor"),
        "/device_0/sensor_2/Gyro_0/imu/data": ros1.imu(0, (0, 0, 0), frame="sensor"),
    }
    if not unit_is_in_the_image:
        messages[f"{sensor}/option/Depth Units/value"] = ros1.types["Float32"](0.00025)
    with rosbag1.Writer(path) as writer:
        for topic, message in messages.items():
            data = bytes(ros1.store.serialize_ros1(message, message.__msgtype__))
            data += struct.pack("<f", 0.00025) * (unit_is_in_the_image and "image" in topic)
            writer.write(
                writer.add_connection(topic, message.__msgtype__, typestore=ros1.store), 1, data
            )
    (scan,) = read(path)
    assert_allclose(scan.xyz[0, 0], CORNER, 1e-5)
    assert_allclose(scan.up, (0, -1, 0))
