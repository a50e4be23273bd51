import struct
from dataclasses import replace
from io import BytesIO
from itertools import groupby

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from fspc_ros.errors import InputError
from fspc_ros.io.messages.camera_info import camera_info_topic
from fspc_ros.io.messages.depth import decode_depth

SHAPE = (6, 8)


def millimetres(seed=0):
    rng = np.random.default_rng(seed)
    return (rng.integers(400, 9000, SHAPE) * (rng.random(SHAPE) > 0.3)).astype(np.uint16)


def expected(depth):
    rows, columns = np.indices(SHAPE)
    z = np.where(depth > 0, depth / 1000, np.nan)
    return np.stack([(columns - 3.5) / 100 * z, (rows - 2.5) / 110 * z, z], axis=-1)


def png(values, format="png"):
    buffer = BytesIO()
    Image.fromarray(values).save(buffer, format)
    return buffer.getvalue()


def rvl(values):
    flat, numbers, previous = values.ravel().tolist(), [], 0
    runs = [[]] * bool(flat[0]) + [list(run) for _, run in groupby(flat, bool)] + [[]]
    for zeros, run in zip(runs[::2], runs[1::2], strict=False):
        numbers += [len(zeros), len(run)]
        for value in run:
            numbers.append(
                2 * (value - previous) if value >= previous else 2 * (previous - value) - 1
            )
            previous = value
    nibbles = ""
    for number in numbers:
        *low, high = (int(digit) for digit in reversed(f"{number:o}"))
        nibbles += "".join(f"{digit + 8:x}" for digit in low) + str(high)
    words = np.frombuffer(bytes.fromhex(nibbles + "0" * (-len(nibbles) % 8)), ">u4")
    return struct.pack("<II", *values.shape[::-1]) + words.astype("<u4").tobytes()


@pytest.mark.parametrize("pad", [0, 6])
@pytest.mark.parametrize(
    ("encoding", "dtype", "scale"),
    [("16UC1", "<u2", 1), ("mono16", ">u2", 1), ("32FC1", "<f4", 0.001), ("32FC1", ">f4", 0.001)],
)
def test_raw_images(ros2, encoding, dtype, scale, pad):
    image = ros2.image((millimetres() * scale).astype(dtype), encoding, pad=pad)
    assert_allclose(decode_depth(image, ros2.camera_info(SHAPE)), expected(millimetres()), 1e-5)


def test_depths_that_mean_too_near_or_too_far_are_nan(ros1):
    depth = np.resize(np.array([np.nan, np.inf, -np.inf, 0], np.float32), SHAPE)
    assert np.isnan(decode_depth(ros1.image(depth, "32FC1"), ros1.camera_info(SHAPE))).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("codec", "pack"), [("", png), (" png", png), (" rvl", rvl)])
def test_compressed_depth(ros2, codec, pack, seed):
    depth, info = millimetres(seed), ros2.camera_info(SHAPE)
    image = ros2.compressed(f"16UC1; compressedDepth{codec}", bytes(12) + pack(depth))
    assert_allclose(decode_depth(image, info), expected(depth), 1e-5)
    a, b = 10100.0, -1009.0
    inverse = np.where(depth > 0, np.rint(a / np.maximum(depth / 1000, 0.4) + b), 0).astype("u2")
    image = ros2.compressed(
        f"32FC1; compressedDepth{codec}", struct.pack("<iff", 0, a, b) + pack(inverse)
    )
    assert_allclose(decode_depth(image, info), expected(depth), 1e-3)


def test_a_decimated_image_gives_points_on_the_same_rays(ros2):
    info = ros2.camera_info((12, 16), 200.0, 220.0, 7.5, 5.5)
    image = ros2.image(millimetres(), "16UC1")
    assert_allclose(decode_depth(image, info), expected(millimetres()), 1e-5)


def test_distortion_is_undone_for_raw_topics_only(ros2):
    info = ros2.camera_info(SHAPE, 8.0, 8.0, d=(-0.2, 0.05, 0, 0, 0))
    image = ros2.image(np.ones(SHAPE, np.float32), "32FC1")
    pinhole = decode_depth(image, info, "/depth/image_rect_raw")[..., :2]
    assert_allclose(pinhole[0, 0], (-3.5 / 8, -2.5 / 8))
    true = decode_depth(image, info, "/depth/image_raw")[..., :2]
    r2 = (true**2).sum(axis=-1, keepdims=True)
    assert_allclose(true * (1 - 0.2 * r2 + 0.05 * r2**2), pinhole, atol=1e-6)
    assert_allclose(decode_depth(image, info, "/crawler/depth/image")[..., :2], pinhole)
    assert_allclose(decode_depth(image, info, "/director/depth/image_raw")[..., :2], true)


def test_unusable_images_name_the_cause(ros2):
    depth, info = millimetres(), ros2.camera_info(SHAPE)
    good, format = ros2.image(depth, "16UC1"), "16UC1; compressedDepth "
    for image, camera, cause in [
        (replace(good, encoding="rgb8"), info, "rgb8"),
        (replace(good, data=good.data[:50]), info, "50 bytes"),
        (good, ros2.camera_info(SHAPE, fx=0.0), "not calibrated"),
        (good, ros2.camera_info((9, 16)), "16x9"),
        (ros2.compressed(format + "png", bytes(12) + png(depth)[:60]), info, "damaged"),
        (ros2.compressed(format + "png", b""), info, "damaged"),
        (ros2.compressed(format + "rvl", bytes(12) + rvl(depth)[:30]), info, "RVL"),
        (ros2.compressed("16UC1; jpeg compressed", png(depth.astype("u1"), "jpeg")), info, "8-bit"),
    ]:
        with pytest.raises(InputError, match=cause):
            decode_depth(image, camera)


@pytest.mark.parametrize("topic", ["/cam/depth/image_raw", "/cam/depth/image/compressedDepth"])
def test_the_calibration_is_beside_the_image(topic):
    assert camera_info_topic(topic) == "/cam/depth/camera_info"
