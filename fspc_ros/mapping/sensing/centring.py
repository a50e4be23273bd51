"""A scan's points as seen from its sensor, which is not at the origin of a cloud in a fixed frame.

The segmenter measures range from the origin, and the range image is made from there.
"""

from typing import NamedTuple

import numpy as np

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.geometry.transforms import transform
from fspc_ros.geometry.voxels import near_origin
from fspc_ros.io.cloud import Scan
from fspc_ros.io.messages.headers import role_of
from fspc_ros.io.poses.tf import FIXED_FRAMES
from fspc_ros.segmentation.viewpoint import seen_from_origin

_SAMPLED_POINTS = 2000


class CentredCloud(NamedTuple):
    xyz: np.ndarray  # to be segmented, in the scan's order and along its axes
    pose: np.ndarray  # from `xyz` to the map's frame
    is_registered: bool  # it came in a fixed frame, so the axes do not turn with the sensor
    has_rays: bool  # the space between the origin and each point was seen to be free
    notice: str = ""


def centre_on_sensor(scan: Scan, settings: SegmentationSettings) -> CentredCloud:
    pose = np.eye(4) if scan.pose is None else np.array(scan.pose, np.float64, order="C")
    frame, is_lidar = scan.frame_id, settings.preset == "lidar"
    if scan.viewpoint is not None:
        xyz, pose = _about(scan.viewpoint, scan.xyz, pose)
        notice = f"clouds come in the fixed frame '{frame}': TF tells where they were seen from"
        return CentredCloud(xyz, pose, True, seen_from_origin(xyz, is_lidar), notice)
    if role_of(frame) not in FIXED_FRAMES:
        if not frame or frame != scan.fixed_frame:
            return CentredCloud(scan.xyz, pose, False, True)
        # Either a sensor that stands still, or a fixed frame of an unusual name.
        points, offset = near_origin(scan.xyz)
        if not offset.any() and seen_from_origin(points, is_lidar):
            return CentredCloud(scan.xyz, pose, True, True)
    notice = (
        f"clouds come in the fixed frame '{frame}', and TF does not tell where the sensor is: "
        "objects are mapped, but one that is taken away stays in the map"
    )
    return CentredCloud(*_about(_middle(scan.xyz), scan.xyz, pose), True, False, notice)


def _about(origin: np.ndarray, xyz: np.ndarray, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points (N, 3) less a new origin, and their pose."""
    pose[:3, 3] = transform(pose, origin)
    with np.errstate(over="ignore", invalid="ignore"):
        return (xyz.reshape(-1, 3) - origin).astype(np.float32, order="C"), pose


def _middle(xyz: np.ndarray) -> np.ndarray:
    flat = xyz.reshape(-1, 3)
    sample = flat[:: len(flat) // _SAMPLED_POINTS | 1].astype(np.float64)
    sample = sample[np.isfinite(sample).all(axis=1) & sample.any(axis=1)]
    return np.median(sample, axis=0) if len(sample) else np.zeros(3)
