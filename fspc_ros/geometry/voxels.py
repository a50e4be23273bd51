"""Voxel grids."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fspc_ros.geometry.grouping import cell_key, look_up, number_keys, sum_rows
from fspc_ros.geometry.jit import kernel, u64
from fspc_ros.geometry.sharing import share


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
    voxels = voxels_by(points, lambda some: grid_keys(some, size))
    centres = (voxels.centres + origin).astype(np.result_type(xyz.dtype, np.float32))
    return replace(voxels, centres=centres)


def voxels_by(points: np.ndarray, keys_of: Callable[[np.ndarray], np.ndarray]) -> Voxels:
    """Points (N, 3) with equal keys share a voxel, and a key of -1 drops one."""
    middle = len(points) // 2
    halves = points[:middle], points[middle:]
    return Voxels(*_joined(*share(lambda half: _gather(halves[half], keys_of(halves[half])), 2)))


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
def _joined(
    first: tuple[np.ndarray, ...], second: tuple[np.ndarray, ...]
) -> tuple[np.ndarray, ...]:
    """The fields of `Voxels`, from what `_gather` made of two successive parts of a cloud."""
    starts, of_run, keys, sums = first
    later_starts, later_of_run, later_keys, later_sums = second
    of_row, count, _ = number_keys(np.concatenate((keys, later_keys)))
    of_later_row = of_row[len(keys) :]
    totals = sum_rows(later_sums, of_later_row, count)
    centres, counts = np.empty((count, 3), np.float32), np.empty(count, np.int32)
    for voxel in range(count):
        if voxel < len(sums):
            for column in range(4):
                totals[voxel, column] += sums[voxel, column]
        counts[voxel] = totals[voxel, 3]
        for axis in range(3):
            centres[voxel, axis] = totals[voxel, axis] / totals[voxel, 3]
    all_starts = np.concatenate((starts[:-1], later_starts + starts[-1]))
    return (
        centres,
        counts,
        all_starts,
        np.concatenate((of_run, look_up(of_later_row, later_of_run))),
    )


@kernel
def _gather(points: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, ...]:
    """The runs' starts and voxels; the voxels' keys, and their sums of x, y, z and 1."""
    starts, totals = _runs(points, keys)
    of_run, count, _ = number_keys(keys[starts[:-1]])
    voxel_keys, sums = np.empty(count + 1, np.int64), np.zeros((count + 1, 4))
    for run in range(len(of_run)):
        row = u64(of_run[run] + 1)  # The first row takes what is dropped.
        voxel_keys[row] = keys[u64(starts[run])]
        for axis in range(3):
            sums[row, axis] += totals[run + 1, axis] - totals[run, axis]
        sums[row, 3] += starts[run + 1] - starts[run]
    return starts, of_run, voxel_keys[1:], sums[1:]


@kernel
def _runs(points: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal keys starts, and the sum of the kept points before it."""
    starts, totals = np.empty(len(keys) + 1, np.int32), np.empty((len(keys) + 1, 3))
    count, last = u64(0), -2
    x = y = z = 0.0
    for i in range(len(keys)):
        # Always written, and kept only if the run is new: a branch here would be unpredictable.
        starts[count], totals[count, 0], totals[count, 1], totals[count, 2] = i, x, y, z
        count += u64(keys[i] != last)
        last = keys[i]
        if last >= 0:
            x, y, z = x + points[i, 0], y + points[i, 1], z + points[i, 2]
    starts[count], totals[count, 0], totals[count, 1], totals[count, 2] = len(keys), x, y, z
    return starts[: count + u64(1)], totals
