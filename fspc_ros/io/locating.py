"""Where a scan was taken and which way is up, for the node and for bags alike."""

from dataclasses import replace

from fspc_ros.io.cloud import Scan
from fspc_ros.io.imu import ImuGravity
from fspc_ros.io.tf import TransformError, TransformTree


def locate(scan: Scan, tree: TransformTree, imu: ImuGravity, fixed_frame: str | None) -> Scan:
    """The scan with its pose in the z-up `fixed_frame`; without one, with the IMU's up if any.

    Raises `TransformError` if TF has no such pose at the scan's stamp.
    """
    if not fixed_frame:
        return replace(scan, up=imu.up(scan.frame_id, scan.stamp, tree))
    try:
        pose = tree.lookup(fixed_frame, scan.frame_id, scan.stamp)
    except TransformError:
        if scan.stamp:
            raise
        # An unset stamp means the latest, as in tf2. But a simulation does start at 0.
        pose = tree.lookup(fixed_frame, scan.frame_id)
    return replace(scan, pose=pose, up=pose[2, :3], fixed_frame=fixed_frame)
