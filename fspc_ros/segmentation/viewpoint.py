"""Telling one sensor's view, taken from the cloud's origin, from a registered scan."""

import numpy as np

from fspc_ros.geometry.grouping import cell_key, number_keys
from fspc_ros.geometry.jit import kernel

_PROBES = 4000
_FINE_BINS, _COARSE_BINS = 70.0, 8.0  # of direction, a radian
_FEWEST_DIRECTIONS = 60  # fine ones; with fewer, the cloud lies far off to one side
_NARROW = 0.96  # length of the mean direction: a field of about 40 by 40 degrees
_BORDER_WIDTH = 0.06  # radians


def seen_from_origin(points: np.ndarray, is_lidar: bool) -> bool:
    """A view has one surface in each direction, and no more points there for being far away.

    A LiDAR's own mount and second returns break the first rule; downsampling breaks the second.
    """
    probes = _probes(points)
    directions, seen_through = _seen_through(probes)
    if directions < _FEWEST_DIRECTIONS:
        return False
    # From far off, even a whole room looks like one surface; but it spans a narrow angle only.
    is_near = probes[:, 3].min() <= (20 if is_lidar else 6)
    if not is_near and np.linalg.norm(probes[:, :3].mean(axis=0)) > _NARROW:
        return False
    tolerated = 0.45 if is_lidar else 0.15
    return seen_through < 0.04 or (seen_through < tolerated and _crowding_with_range(probes) < 0.6)


@kernel
def _probes(points: np.ndarray) -> np.ndarray:
    """A sample of the finite points, as rows of unit direction and range."""
    stride = 1 + len(points) // _PROBES
    probes = np.empty((len(points) // stride, 4), np.float32)
    count = 0
    for i in range(len(probes)):
        row = i * stride + (i * 7919 >> 3) % stride  # staggered, or one ring might be all we see
        x, y, z = points[row, 0], points[row, 1], points[row, 2]
        distance = np.sqrt(x * x + y * y + z * z)
        if 0 < distance < 1e6:
            probes[count, 0], probes[count, 1] = x / distance, y / distance
            probes[count, 2], probes[count, 3] = z / distance, distance
            count += 1
    return probes[:count]


@kernel
def _directions(probes: np.ndarray, bins: float) -> tuple[np.ndarray, int]:
    keys = np.empty(len(probes), np.int64)
    for i in range(len(probes)):
        keys[i] = cell_key(probes[i, 0] * bins, probes[i, 1] * bins, probes[i, 2] * bins)
    direction_of, count, _ = number_keys(keys)
    return direction_of, count


@kernel
def _seen_through(probes: np.ndarray) -> tuple[int, float]:
    """How many directions hold a probe, and the share of pairs in one that differ in range."""
    direction_of, count = _directions(probes, _FINE_BINS)
    last = np.zeros(count, np.float32)
    pairs = apart = 0
    for i in range(len(probes)):
        other, distance = last[direction_of[i]], probes[i, 3]
        last[direction_of[i]] = distance
        if other > 0:
            pairs += 1
            apart += abs(other - distance) > 0.15 * min(other, distance)
    return count, apart / max(pairs, 1)


def _crowding_with_range(probes: np.ndarray) -> float:
    """The power of range by which points per solid angle grow: 0 in a view, 2 in an even scan."""
    direction_of, _ = _directions(probes, _COARSE_BINS)
    crowd, distance = np.log(np.bincount(direction_of)[direction_of]), np.log(probes[:, 3])
    distance -= distance.mean()
    doubt = 0.02  # where ranges hardly vary, lean towards a scan
    return float((np.mean(crowd * distance) + 2 * doubt) / (np.mean(distance**2) + doubt))


def nearness_to_border(centres: np.ndarray) -> np.ndarray:
    """1 for the voxels (V, 3) at the border of a view, falling to 0 a few degrees inside it.

    A camera looks along one axis of its frame. A LiDAR's border is its highest and lowest ring.
    """
    x = np.ascontiguousarray(centres.T)
    ahead = np.maximum(x.min(axis=1), -x.max(axis=1))
    if ahead.max() > 0:
        slopes = np.delete(x, ahead.argmax(), axis=0) / x[ahead.argmax()]
    else:
        slopes = x[2:] / (np.hypot(x[0], x[1]) + 1e-6)
    low, high = slopes.min(axis=1, keepdims=True), slopes.max(axis=1, keepdims=True)
    inset = np.minimum(slopes - low, high - slopes).min(axis=0)
    return np.maximum(1 - inset / _BORDER_WIDTH, 0)
