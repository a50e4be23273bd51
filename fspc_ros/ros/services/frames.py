"""Brings the points and clouds of requests, which may be in any frame, into the map's."""

import numpy as np
from geometry_msgs.msg import PointStamped

from fspc_ros.errors import InputError
from fspc_ros.geometry.transforms import transform
from fspc_ros.io.messages.headers import frame_of
from fspc_ros.io.poses.tf import TransformError, TransformTree
from fspc_ros.mapping.snapshot import Snapshot


def is_given(point: PointStamped) -> bool:
    return bool(point.header.frame_id or point.point.x or point.point.y or point.point.z)


def point_in_map(point: PointStamped, snapshot: Snapshot, tree: TransformTree) -> np.ndarray:
    """By the latest transform, since RViz stamps a click by its own clock. No frame: the map's."""
    xyz = np.array([point.point.x, point.point.y, point.point.z])
    if not np.isfinite(xyz).all():
        raise InputError(f"the point {xyz.tolist()} is not finite")
    if not snapshot.frame_id and snapshot.scan is None:
        raise InputError("no cloud has been processed yet")
    return transform(tree.lookup(snapshot.frame_id, frame_of(point) or snapshot.frame_id), xyz)


def up_in(frame: str, snapshot: Snapshot, tree: TransformTree) -> np.ndarray | None:
    """Which way is up for an object's cloud. None if nothing tells, and z must be."""
    if not frame:
        return None
    try:
        if fixed_frame := None if snapshot.anchored else tree.fixed_frame(frame):
            return tree.lookup(fixed_frame, frame)[2, :3]
        return tree.lookup(frame, snapshot.frame_id)[:3, :3] @ snapshot.up
    except TransformError as error:
        if "optical" in frame:
            raise InputError(f"z is not up in {frame!r}, and there is {error}") from None
        return None
