"""Where a scan was taken and which way is up, for the node and for bags alike."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from fspc_ros.io.cloud import Scan
from fspc_ros.io.messages.headers import role_of
from fspc_ros.io.poses.imu import ImuGravity
from fspc_ros.io.poses.tf import FIXED_FRAMES, TransformError, TransformPendingError, TransformTree

# Parts of frame names, the likeliest source of an odometry package's clouds first.
_SENSOR_WORDS = ("lidar", "velodyne", "livox", "os_sensor", "depth", "cam", "sensor", "laser")
_BASES = ("base_link", "base_footprint", "base", "body")
_ODOMETRY_ORIGINS = (*FIXED_FRAMES, "camera_init")  # The last is LOAM's and FAST-LIO's.


def locate(
    scan: Scan,
    tree: TransformTree,
    imu: ImuGravity,
    fixed_frame: str | None,
    can_wait: bool = False,
) -> Scan:
    """The scan with its pose in the z-up `fixed_frame`; without one, with the IMU's up if any.

    Raises `TransformError` if TF has no such pose at the scan's stamp, or if the scan `can_wait`
    and its viewpoint is yet to come.
    """
    scan = replace(scan, viewpoint=_viewpoint(scan, tree, fixed_frame, can_wait))
    if not fixed_frame:
        return replace(scan, up=imu.up(scan.frame_id, scan.stamp, tree))
    pose, others = _lookup(tree, fixed_frame, scan.frame_id, scan.stamp), {}
    for frame in tree.fixed_frames(scan.frame_id):
        if frame != fixed_frame:
            with suppress(TransformError):
                others[frame] = _lookup(tree, frame, scan.frame_id, scan.stamp)
    return replace(scan, pose=pose, up=pose[2, :3], fixed_frame=fixed_frame, other_poses=others)


def _lookup(tree: TransformTree, target: str, source: str, stamp: float) -> np.ndarray:
    try:
        return tree.lookup(target, source, stamp)
    except TransformError:
        if stamp:
            raise
        # An unset stamp means the latest, as in tf2. But a simulation does start at 0.
        return tree.lookup(target, source)


def _viewpoint(
    scan: Scan, tree: TransformTree, fixed_frame: str | None, can_wait: bool
) -> np.ndarray | None:
    frame = scan.frame_id
    is_fixed = frame.endswith(_ODOMETRY_ORIGINS) or (frame == fixed_frame and not _sensors([frame]))
    if not is_fixed or not (observer := _observer(tree.moving_bodies(frame))):
        return None
    try:
        return _lookup(tree, frame, observer, scan.stamp)[:3, 3]
    except TransformPendingError:
        if can_wait:
            raise
    except TransformError:
        pass
    return None


def _observer(bodies: list[list[str]]) -> str | None:
    """The frame of the only robot's sensor, or else of its base."""
    robots = [body for body in bodies if _sensors(body) or any(role_of(f) in _BASES for f in body)]
    candidates = robots or bodies
    if len(candidates) != 1:
        return None
    return [*_sensors(candidates[0]), *candidates[0]][0]


def _sensors(frames: list[str]) -> list[str]:
    return [frame for word in _SENSOR_WORDS for frame in frames if word in role_of(frame).lower()]
