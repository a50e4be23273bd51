"""Fusing many views into one cloud, as reconstruction software does."""

from collections.abc import Sequence

import numpy as np

from fspc_ros.geometry.jit import kernel
from fspc_ros.simulation.imaging.raster import render
from fspc_ros.simulation.mesh import Mesh, bounds


def fuse(
    mesh: Mesh,
    poses: Sequence[np.ndarray],
    focal: float,
    shape: tuple[int, int],
    cell: float,
    reach: float = np.inf,
    keep_thin: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """The points that views of (width, height) pixels see within `reach`, and their triangles.

    At most one point stays in each `cell`. Without `keep_thin`, what is one pixel wide is lost.
    """
    low, high = bounds(mesh)
    taken = np.zeros(((high - low) / cell).astype(int) + 3, np.bool_)
    corner = low.astype(np.float64) - cell
    points = np.empty((len(poses) * shape[0] * shape[1], 3), np.float32)
    faces, count = np.empty(len(points), np.int32), 0
    for pose in poses:
        depth, seen = render(mesh, pose, focal, *shape)
        seen[depth > reach] = -1
        if not keep_thin:
            _drop_thin(depth, seen)
        count += _add_view(
            depth,
            seen,
            pose,
            float(focal),
            corner,
            float(cell),
            taken,
            points[count:],
            faces[count:],
        )
    return points[:count], faces[:count]


@kernel
def _drop_thin(depth: np.ndarray, seen: np.ndarray) -> None:
    for v in range(1, depth.shape[0] - 1):
        for u in range(1, depth.shape[1] - 1):
            behind = depth[v, u] * 1.04
            if min(depth[v, u - 1], depth[v, u + 1]) > behind:
                seen[v, u] = -1


@kernel
def _add_view(
    depth: np.ndarray,
    seen: np.ndarray,
    pose: np.ndarray,
    focal: float,
    corner: np.ndarray,
    cell: float,
    taken: np.ndarray,
    points: np.ndarray,
    faces: np.ndarray,
) -> int:
    height, width = depth.shape
    count = 0
    for v in range(height):
        for u in range(width):
            if seen[v, u] < 0:
                continue
            x, y = (u - (width - 1) / 2) / focal, (v - (height - 1) / 2) / focal
            for k in range(3):
                along = pose[k, 0] * x + pose[k, 1] * y + pose[k, 2]
                points[count, k] = pose[k, 3] + depth[v, u] * along
            i = min(max(int((points[count, 0] - corner[0]) / cell), 0), taken.shape[0] - 1)
            j = min(max(int((points[count, 1] - corner[1]) / cell), 0), taken.shape[1] - 1)
            k = min(max(int((points[count, 2] - corner[2]) / cell), 0), taken.shape[2] - 1)
            if not taken[i, j, k]:
                taken[i, j, k], faces[count] = True, seen[v, u]
                count += 1
    return count


def smoothed(points: np.ndarray, radius: float) -> np.ndarray:
    """Each point moved to the mean of those around it: edges round off and creases fill in."""
    if not len(points):
        return points
    low, high = bounds(points)
    slots = np.zeros(((high - low) / radius).astype(int) + 3, np.int32)
    return _local_means((points - low) / np.float32(radius), slots) * np.float32(radius) + low


@kernel
def _local_means(points: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Spread the points over the nodes of a unit grid, then read the nodes' sums back."""
    sums = np.zeros((min(8 * len(points), slots.size) + 1, 4), np.float32)
    means = np.zeros_like(points)
    used = 0
    for reading in (False, True):
        for p in range(len(points)):
            x, y, z = points[p, 0], points[p, 1], points[p, 2]
            for node in range(8):
                i, j, k = int(x) + (node & 1), int(y) + (node >> 1 & 1), int(z) + (node >> 2)
                weight = (1 - abs(x - i)) * (1 - abs(y - j)) * (1 - abs(z - k)) + 1e-9
                if not slots[i, j, k]:
                    used += 1
                    slots[i, j, k] = used
                slot = slots[i, j, k]
                for axis in range(3):
                    if reading:
                        means[p, axis] += weight * sums[slot, axis] / sums[slot, 3]
                    else:
                        sums[slot, axis] += weight * points[p, axis]
                if not reading:
                    sums[slot, 3] += weight
    return means
