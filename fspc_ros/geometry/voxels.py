"""Voxel grids."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fspc_ros.geometry.grouping import cell_key, number_keys
from fspc_ros.geometry.jit import kernel, u64


@dataclass(frozen=True, eq=False)
class Voxels:
    """A sensor's successive points mostly share a voxel, so points are kept in runs."""

    centres: np.ndarray  # (V, 3): the mean of each voxel's points
    counts: np.ndarray  # (V,)
    run_starts: np.ndarray  # run r is the points from run_starts[r] up to run_starts[r + 1]
    of_run: np.ndarray  # -1 for a run of dropped points

    @cached_property
    def of_point(self) -> np.ndarray:
        """(N,), -1 for a dropped point."""
        return np.repeat(self.of_run, np.diff(self.run_starts))


def voxelize(xyz: np.ndarray, size: float) -> Voxels:
    """Equal cubes over points (N, 3). Centres are float64 if the points are, else float32."""
    points, origin = near_origin(xyz)
    voxels = voxels_of_keys(points, grid_keys(points, size))
    centres = (voxels.centres + origin).astype(np.result_type(xyz.dtype, np.float32))
    return replace(voxels, centres=centres)


def voxels_of_keys(points: np.ndarray, keys: np.ndarray) -> Voxels:
    run_starts = _run_starts(keys)
    of_run, count, _ = number_keys(keys.take(run_starts[:-1]))
    return Voxels(*_means(points, run_starts, of_run, count), run_starts, of_run)


def near_origin(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Float32 points (N, 3), and what was subtracted from them so that map coordinates fit."""
    flat = xyz.reshape(-1, 3)
    # Whole kilometres: a cloud in a sensor's or a room's frame stays as it is.
    origin = np.round(_typical_point(flat), -3)
    with np.errstate(over="ignore", invalid="ignore"):
        points = np.require(flat - origin if origin.any() else flat, np.float32, ["C", "A", "W"])
    return points, origin


def _typical_point(points: np.ndarray) -> np.ndarray:
    for stride in (1 + len(points) // 500, 1):
        sample = points[::stride].astype(np.float64)
        reach = np.abs(sample).sum(axis=1)
        usable = np.flatnonzero((reach > 0) & (reach < 1e8))
        if len(usable) >= (9 if stride > 1 else 1):
            return sample[usable[np.argsort(reach[usable])[len(usable) // 2]]]
    return np.zeros(3)


@kernel
def grid_keys(points: np.ndarray, size: float) -> np.ndarray:
    keys = np.empty(len(points), np.int64)
    for i in range(len(points)):
        keys[i] = cell_key(points[i, 0] / size, points[i, 1] / size, points[i, 2] / size)
    return keys


@kernel
def _run_starts(keys: np.ndarray) -> np.ndarray:
    starts = np.empty(len(keys) + 1, np.int32)
    count, last = 0, -2
    for i in range(len(keys)):
        starts[count] = i
        count += keys[i] != last
        last = keys[i]
    starts[count] = len(keys)
    return starts[: count + 1]


@kernel
def _means(
    points: np.ndarray, run_starts: np.ndarray, of_run: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    sums = np.zeros((count, 4))
    for run in range(len(of_run)):
        voxel = of_run[run]
        if voxel >= 0:
            x = y = z = 0.0
            # Unsigned, or Numba tests every index for wrapping round.
            for i in range(u64(run_starts[run]), u64(run_starts[run + 1])):
                x, y, z = x + points[i, 0], y + points[i, 1], z + points[i, 2]
            sums[voxel, 0] += x
            sums[voxel, 1] += y
            sums[voxel, 2] += z
            sums[voxel, 3] += run_starts[run + 1] - run_starts[run]
    centres, counts = np.empty((count, 3), np.float32), np.empty(count, np.int32)
    for voxel in range(count):
        counts[voxel] = sums[voxel, 3]
        for axis in range(3):
            centres[voxel, axis] = sums[voxel, axis] / sums[voxel, 3]
    return centres, counts
