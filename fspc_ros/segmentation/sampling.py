"""Cropping a cloud and laying voxels over it.

One sensor's view gets voxels that grow with the square root of range, as its points thin out and
their noise rises. A registered scan has no such centre, so it gets equal voxels and no range crop.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import prange
from numpy.typing import ArrayLike

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.errors import InputError
from fspc_ros.geometry.grouping import cell_key, number_keys
from fspc_ros.geometry.jit import kernel, parallel_kernel
from fspc_ros.geometry.surface import Surface, surface_of
from fspc_ros.geometry.voxels import Voxels, near_origin, voxels_of_keys

# Metres to a scene unit. A tabletop is measured as a small room, so that one model serves both.
SCENE_UNIT = {"room": 1.0, "lidar": 1.0, "tabletop": 0.25}
_NOMINAL_RANGE = 2.0  # scene units; a view's voxels have the set size here
_DIRECTION_BINS = 70.0  # a radian
_MOST_SEEN_THROUGH = 0.12
_FEWEST_DIRECTIONS = 60


@dataclass(frozen=True, eq=False)
class Sample:
    points: np.ndarray  # (N, 3) float32 in metres: the cloud less `origin`
    origin: np.ndarray
    is_view: bool  # seen by one sensor at the origin
    voxels: Voxels  # in metres, like `points`
    surface: Surface  # of those voxels, in scene units


def sample_cloud(xyz: ArrayLike, settings: SegmentationSettings) -> Sample:
    cloud = np.asarray(xyz)
    if cloud.ndim not in (2, 3) or cloud.shape[-1] != 3 or cloud.dtype.kind not in "fiu":
        raise InputError(f"a cloud is (N, 3) or (H, W, 3) numbers, not {cloud.shape} {cloud.dtype}")
    points, origin = near_origin(cloud)
    is_view = not origin.any() and _seen_from_origin(points)
    unit = SCENE_UNIT[settings.preset]
    size = (
        settings.voxel_size / math.sqrt(_NOMINAL_RANGE * unit) if is_view else settings.voxel_size
    )
    reach = (settings.min_range, settings.max_range) if is_view else (0.0, math.inf)
    body = np.array(settings.self_filter).reshape(2, 3) - origin
    voxels = voxels_of_keys(points, _keys(points, size, is_view, *reach, body.astype(np.float32)))

    sizes = np.full(len(voxels.centres), size / unit, np.float32)
    if is_view:
        sizes *= np.sqrt(np.sqrt(np.einsum("ij,ij->i", voxels.centres, voxels.centres)))
    surface = surface_of(voxels.centres / np.float32(unit), sizes)
    return Sample(points, origin, is_view, voxels, surface)


@parallel_kernel
def _keys(
    points: np.ndarray,
    size: float,
    is_view: bool,
    nearest: float,
    farthest: float,
    body: np.ndarray,
) -> np.ndarray:
    keys = np.empty(len(points), np.int64)
    near, far, per_metre = np.float32(nearest), np.float32(farthest), np.float32(1 / size)
    x0, y0, z0, x1, y1, z1 = body[0, 0], body[0, 1], body[0, 2], body[1, 0], body[1, 1], body[1, 2]
    for i in prange(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        distance = np.sqrt(x * x + y * y + z * z)
        on_body = (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1) & (z0 <= z) & (z <= z1)
        scale = per_metre / np.sqrt(distance) if is_view else per_metre
        key = cell_key(x * scale, y * scale, z * scale)
        keys[i] = key if (near < distance) & (distance <= far) & (not on_body) else -1
    return keys


@kernel
def _seen_from_origin(points: np.ndarray) -> bool:
    """Whether the cloud spreads around the origin with one surface in nearly every direction."""
    stride = 1 + len(points) // 12_000
    keys = np.full(len(points) // stride, -1, np.int64)
    distances = np.zeros(len(keys), np.float32)
    for i in range(len(keys)):
        row = i * stride + (i * 7919 >> 3) % stride  # staggered, or one ring might be all we see
        x, y, z = points[row, 0], points[row, 1], points[row, 2]
        distances[i] = np.sqrt(x * x + y * y + z * z)
        if distances[i] > 0:
            scale = np.float32(_DIRECTION_BINS) / distances[i]
            keys[i] = cell_key(x * scale, y * scale, z * scale)
    direction_of, directions, _ = number_keys(keys)
    last = np.zeros(directions, np.float32)
    pairs = seen_through = 0
    for i in range(len(keys)):
        if direction_of[i] >= 0:
            other = last[direction_of[i]]
            last[direction_of[i]] = distances[i]
            if other > 0:
                pairs += 1
                seen_through += abs(other - distances[i]) > 0.15 * min(other, distances[i])
    return directions >= _FEWEST_DIRECTIONS and seen_through <= _MOST_SEEN_THROUGH * pairs
