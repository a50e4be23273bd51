"""The demo's picture: the map's boxes over a sample of all the labelled points."""

import math
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from fspc_ros.geometry.boxes import Box
from fspc_ros.geometry.transforms import pose_from, transform
from fspc_ros.io.messages.headers import frame_of, stamp_of
from fspc_ros.io.messages.pointcloud2 import decode
from fspc_ros.io.poses.tf import TransformError
from fspc_ros.ros.input.locator import Locator
from fspc_ros.viewer.picture import save_picture

_POINTS_A_CLOUD = 8000
_MAX_POINTS = 1_000_000


class MapPicture:
    """Listens until it is saved. It keeps every cloud that TF can place, or else the last one."""

    def __init__(self, node: Node) -> None:
        self._tree = Locator(node, node.default_callback_group, lambda: None).tree
        self._rows = np.empty((0, 4))  # x, y, z and the object's id
        self._stamp = -math.inf
        self._rng = np.random.default_rng(0)
        self._node = node
        self._clouds = node.create_subscription(PointCloud2, "fspc/labelled_points", self._add, 2)

    def save(self, path: Path, objects: list[Any]) -> None:
        """`objects` are the MapObjects of `find_objects`."""
        self._node.destroy_subscription(self._clouds)
        xyz, ids = np.hsplit(self._rows, [3])
        shown = [
            SimpleNamespace(
                box=box_of(o), label=o.label, score=o.score, indices=np.flatnonzero(ids == o.id)
            )
            for o in objects
        ]
        save_picture(path, xyz, shown, shown[0].box.rotation[:, 2] if shown else (0.0, 0.0, 1.0))

    def _add(self, cloud: PointCloud2) -> None:
        xyz, frame, stamp = decode(cloud).reshape(-1, 3), frame_of(cloud), stamp_of(cloud)
        ids = np.frombuffer(cloud.data, np.int32).reshape(-1, 5)[:, 4]  # object_id is the fifth.
        kept = np.flatnonzero(np.isfinite(xyz).all(axis=1))
        earlier = self._rows if stamp >= self._stamp else self._rows[:0]
        self._stamp = stamp
        if not (fixed_frame := self._tree.fixed_frame(frame)):
            self._rows = np.column_stack([xyz[kept], ids[kept]])
            return
        kept = self._rng.choice(kept, min(len(kept), _POINTS_A_CLOUD), replace=False)
        with suppress(TransformError):
            placed = transform(self._tree.lookup(fixed_frame, frame, stamp), xyz[kept])
            earlier = earlier[::2] if len(earlier) > _MAX_POINTS else earlier
            self._rows = np.vstack([earlier, np.column_stack([placed, ids[kept]])])


def box_of(found: Any) -> Box:
    """Of a MapObject."""
    at, turn, size = found.pose.position, found.pose.orientation, found.size
    pose = pose_from((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))
    return Box(pose[:3, 3], np.array([size.x, size.y, size.z]), pose[:3, :3])
