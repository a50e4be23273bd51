"""Arrays and boxes as ROS messages. Float fields take Python floats only, hence `tolist`."""

from array import array
from collections.abc import Iterator, Sequence

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, Vector3
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import ColorRGBA, Header

from fspc_ros.geometry.boxes import Box
from fspc_ros.geometry.transforms import quaternion_of
from fspc_ros.io.messages.pointcloud2 import encode
from fspc_ros.mapping.snapshot import TrackedObject
from fspc_ros.viewer.colors import label_color

_MIN_EDGE = 0.01  # Metres. RViz warns of a box without thickness.


def time_message(seconds: float) -> Time:
    sec, nanosec = divmod(round(seconds * 1e6) * 1000, 10**9)
    return Time(sec=sec, nanosec=nanosec)


def cloud_message(header: Header, xyz: np.ndarray, **fields: np.ndarray) -> PointCloud2:
    """Points (N, 3) or (H, W, 3), with one value a point for each further field."""
    packed = encode(xyz, **fields)
    data = array("B")  # Any other type is checked byte by byte.
    data.frombytes(packed.data.data)
    parts = {"fields": [PointField(**field) for field in packed.fields], "data": data}
    return PointCloud2(header=header, **vars(packed) | parts)


def box_poses(boxes: Sequence[Box]) -> list[Pose]:
    """All at once, since SciPy takes as long for one quaternion as for fifty."""
    if not boxes:
        return []
    quaternions = quaternion_of(np.array([box.rotation for box in boxes])).tolist()
    poses = [Pose() for _ in boxes]
    for pose, box, quaternion in zip(poses, boxes, quaternions, strict=True):
        position, turn = pose.position, pose.orientation
        position.x, position.y, position.z = box.center.tolist()
        turn.x, turn.y, turn.z, turn.w = quaternion
    return poses


def with_poses(objects: Sequence[TrackedObject]) -> Iterator[tuple[TrackedObject, Pose]]:
    return zip(objects, box_poses([found.box for found in objects]), strict=True)


def box_size(box: Box) -> Vector3:
    x, y, z = (max(edge, _MIN_EDGE) for edge in box.size.tolist())
    return Vector3(x=x, y=y, z=z)


def color_of(label: str, alpha: float = 1.0) -> ColorRGBA:
    red, green, blue = label_color(label)
    return ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=alpha)
