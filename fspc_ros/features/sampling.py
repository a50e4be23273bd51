"""Check object clouds, and bring them to a fixed number of points."""

from collections.abc import Sequence

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.geometry.jit import f32, i32, kernel, u64

MAX_POINTS = 1024
_FAR = 0x7FFFFFFF


def pack(clouds: Sequence[np.ndarray], first: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Up to `MAX_POINTS` finite points of each cloud, about their mean.

    Returns (N, MAX_POINTS, 3) float32, in which short clouds repeat, and the true counts (N,).
    Errors number the clouds from `first`.
    """
    packed = np.empty((len(clouds), MAX_POINTS, 3), np.float32)
    counts = np.empty(len(clouds), np.int64)
    for i, cloud in enumerate(clouds):
        points = np.array(cloud, np.float64, order="C")  # Map coordinates need the precision.
        if points.size and (points.ndim < 2 or points.shape[-1] != 3):
            raise InputError(f"object {first + i} has shape {points.shape}; expected (points, 3)")
        counts[i] = _fill(points.reshape(-1, 3), packed[i])
        if not counts[i]:
            raise InputError(f"object {first + i} has no finite points")
    return packed, counts


@kernel
def _fill(points: np.ndarray, out: np.ndarray) -> int:
    finite = 0
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        if abs(x) + abs(y) + abs(z) < 1e12:  # Huge values stand for "no return".
            points[finite, 0], points[finite, 1], points[finite, 2] = x, y, z
            finite += 1
    count = min(finite, len(out))
    if count == 0:
        return 0
    if finite > count:
        for i in range(count):
            # An even stride would pick the same columns from every row of a depth image.
            pick = int((i + i * 0.6180339887 % 1) * finite / count)
            for axis in range(3):
                points[i, axis] = points[pick, axis]
    x = y = z = 0.0
    for i in range(count):
        x, y, z = x + points[i, 0], y + points[i, 1], z + points[i, 2]
    x, y, z = x / count, y / count, z / count
    for i in range(count):
        out[i, 0], out[i, 1], out[i, 2] = points[i, 0] - x, points[i, 1] - y, points[i, 2] - z
    flat = out.reshape(-1)
    for i in range(3 * count, len(flat)):
        flat[u64(i)] = flat[u64(i - 3 * count)]
    return count


@kernel
def farthest_points(xyz: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Spread `count` picks evenly over points (3, n), however densely each part was seen.

    Returns their indices, and each one's distance from the earlier picks (the first: from the
    origin). Once every point is taken the picks repeat, at distance 0.
    """
    x, y, z = xyz[0], xyz[1], xyz[2]
    picks, gaps = np.empty(count, np.int64), np.zeros(count, np.float32)
    # Positive floats sort as their bits do, and only an integer maximum vectorises. The low bits
    # carry the point's index, so one pass finds the farthest point.
    nearest = np.full(len(x), _FAR, np.int32)
    low = i32(MAX_POINTS - 1)
    cx = cy = cz = f32(0)
    for k in range(count):
        best = i32(0)
        for i in range(len(x)):
            dx, dy, dz = x[i] - cx, y[i] - cy, z[i] - cz
            bits = np.float32(dx * dx + dy * dy + dz * dz).view(np.int32)
            nearest[i] = min(nearest[i], i32(bits & ~low | i))
            best = max(best, nearest[i])
        if k == 0:
            nearest[:] = _FAR  # The origin is no pick.
        elif best <= low:
            for later in range(k, count):
                picks[later] = picks[later - k]
            break
        picks[k], gaps[k] = best & low, np.sqrt(np.int32(best & ~low).view(np.float32))
        cx, cy, cz = x[picks[k]], y[picks[k]], z[picks[k]]
    return picks, gaps
