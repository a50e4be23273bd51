import array
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fspc_ros.errors import InputError
from fspc_ros.io.messages.pointcloud2 import decode, decode_colors, encode, pack_rgb

XYZ = (("x", 0, "f4"), ("y", 4, "f4"), ("z", 8, "f4"))
LAYOUTS = {
    "padding after each point": ((*XYZ, ("intensity", 16, "f4")), 48),
    "mixed types": ((*XYZ, ("ring", 12, "u2"), ("t", 16, "u4")), 20),
    "doubles": ((("x", 0, "f8"), ("y", 8, "f8"), ("z", 16, "f8")), 24),
    "out of offset order": ((("intensity", 32, "f4"), ("normal_x", 16, "f4"), *XYZ[::-1]), 36),
    "stride of 18": ((*XYZ, ("intensity", 12, "f4"), ("ring", 16, "u2")), 18),
    "unaligned z": ((*XYZ[:2], ("ring", 16, "u2"), ("z", 18, "f4")), 22),
}


@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_comes_from_the_message_alone(ros2, points, layout, big):
    message = ros2.cloud(points, *LAYOUTS[layout], big=big)
    before = message.data.copy()
    xyz = decode(message)
    assert_array_equal(xyz, points)
    assert xyz.flags.c_contiguous and xyz.flags.aligned and xyz.flags.owndata and xyz.dtype.isnative
    assert_array_equal(message.data, before)


@pytest.mark.parametrize("seed", range(30))
def test_random_layouts(ros2, seed):
    rng = np.random.default_rng(seed)
    fields, offset = [], 0
    for name in rng.permutation(["x", "y", "z", "ring", "time"]):
        code = rng.choice(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"])
        fields.append((str(name), offset := offset + int(rng.integers(4)), str(code)))
        offset += np.dtype(code).itemsize
    xyz = rng.integers(0, 100, (*rng.integers(2, 7, 2), 3))
    message = ros2.cloud(xyz, fields, offset, big=bool(seed % 2), pad=int(rng.integers(9)))
    assert_array_equal(decode(message), xyz)


@pytest.mark.parametrize("shape", [(301, 100), (1, 30_100), (30_100, 1), (2, 20_000)])
def test_a_cloud_of_several_blocks_is_copied_whole(ros2, shape):
    xyz = np.random.default_rng(0).random((*shape, 3), np.float32)
    message = ros2.cloud(xyz, *LAYOUTS["padding after each point"], pad=8)
    assert_array_equal(decode(message), xyz.squeeze())


def test_doubles_keep_map_coordinates(ros2):
    xyz = np.array([[512_345.678, 5_403_210.987, 312.001]])
    assert_array_equal(decode(ros2.cloud(xyz, *LAYOUTS["doubles"])), xyz)


def test_a_colour_that_spells_nan_costs_no_point(ros2, points):
    message = ros2.cloud(points, (*XYZ, ("rgb", 12, "u4")), 16, rgb=0xFFC81E1E)
    message.fields[3].datatype = 7
    assert decode_colors(message).tolist() == [[200, 30, 30]] * 12
    assert decode_colors(ros2.cloud(points)) is None
    assert_array_equal(decode(message), points)


@pytest.mark.parametrize("row_step", [0, 12, 4 * 36, 48])
def test_a_wrong_row_step_gives_way_to_packed_rows(ros2, points, row_step):
    assert_array_equal(decode(replace(ros2.cloud(points), row_step=row_step)), points)


@pytest.mark.parametrize("pad", [0, 12])
def test_data_that_is_cut_short_is_refused_with_the_sizes(ros2, points, pad):
    message = ros2.cloud(points, pad=pad)
    size = len(message.data) - 20
    with pytest.raises(InputError, match=f"{size} bytes.*4 rows of 3.*row_step {36 + pad}"):
        decode(replace(message, data=message.data[:size]))


@pytest.mark.parametrize("big", [False, True])
def test_a_wrong_byte_order_flag_is_named(ros2, big):
    xyz = np.random.default_rng(0).normal(size=(5000, 3))
    xyz[::2] = np.nan
    with pytest.raises(InputError, match=f"is_bigendian to {not big}"):
        decode(replace(ros2.cloud(xyz, big=big), is_bigendian=not big))


def test_absent_coordinates_list_the_fields(ros2, points):
    with pytest.raises(InputError, match="no field z; its fields are: x, y, range"):
        decode(ros2.cloud(points, (*XYZ[:2], ("range", 8, "f4"))))


def test_a_field_outside_the_point_is_refused(ros2, points):
    with pytest.raises(InputError, match="point_step of 8"):
        decode(replace(ros2.cloud(points), point_step=8))


def test_odd_values_keep_their_places_whatever_is_dense_says(ros2):
    odd = [np.nan, np.inf, -np.inf, 0, 1e9, 3e38, 1, 2, 3]
    xyz = np.repeat(np.array(odd, np.float32), 3).reshape(-1, 3)
    assert_array_equal(decode(ros2.cloud(xyz)), xyz)


@pytest.mark.parametrize("fields", [XYZ, ()])
def test_an_empty_cloud_is_no_error(ros2, fields):
    assert decode(ros2.cloud(np.empty((0, 3)), fields)).shape == (0, 3)


def test_a_cloud_past_the_limit_is_refused(ros2, points):
    with pytest.raises(InputError, match="limit of 20,000,000"):
        decode(replace(ros2.cloud(points), height=10_000, width=10_000))


def test_encoded_fields_can_be_read_back(ros2, points):
    colors = np.tile(np.array([200, 30, 31], np.uint8), (12, 1))
    packed = encode(points, rgb=pack_rgb(colors), id=np.arange(12, dtype=np.int32))
    fields = [ros2.types["PointField"](**field) for field in packed.fields]
    message = replace(ros2.cloud(points), **vars(packed) | {"fields": fields})
    assert_array_equal(decode(message), points)
    assert packed.data.view("<u4").reshape(12, 5)[5, 3:].tolist() == [0xC81E1F, 5]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_we_agree_with_sensor_msgs_py(ros2, points, layout):
    reference = pytest.importorskip("sensor_msgs_py.point_cloud2")
    from sensor_msgs.msg import PointCloud2, PointField

    made = ros2.cloud(points, *LAYOUTS[layout])
    message = PointCloud2(
        height=made.height,
        width=made.width,
        fields=[
            PointField(name=f.name, offset=f.offset, datatype=f.datatype, count=1)
            for f in made.fields
        ],
        point_step=made.point_step,
        row_step=made.row_step,
        data=array.array("B", made.data),
    )
    theirs = reference.read_points(message, field_names=["x", "y", "z"])
    assert_array_equal(decode(message).reshape(-1, 3).T, [theirs[axis] for axis in "xyz"])
