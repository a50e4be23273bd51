"""One frame's detections, as cubic cells in the map's frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fspc_ros.geometry.grouping import cell_key, number_keys
from fspc_ros.geometry.jit import kernel
from fspc_ros.mapping.tracking.range_image import FREE, RangeImage, is_at_edge, moved, visibility

DYNAMIC_SHARE = 0.3  # of its cells, above which a segment has clearly moved
_CUT_SHARE = 0.02  # of its cells at the edge of the field of view
_SAMPLED_POINTS = 20_000  # per frame, shared among its detections
_SAMPLE_BOUNDS = (300, 4000)  # points per detection


class Grid(NamedTuple):
    """The cells of segment s are the rows `starts[s] : starts[s + 1]`."""

    points: np.ndarray  # (M, 3) the mean of each cell
    segment: np.ndarray  # (M,)
    dynamic: np.ndarray  # (M,) in space that was free a moment ago
    taken: np.ndarray  # (M,) already fused into some object
    last_shape: np.ndarray  # (M,) the last shape that touched it
    shape_count: np.ndarray  # (M,) how many did
    starts: np.ndarray
    table: np.ndarray  # from a key to its cell
    origin: np.ndarray  # (3,) in whole cells; keeps keys in range far from the map's origin
    cell: float  # edge, in metres


class Segment(NamedTuple):
    """What association needs to know of a detection."""

    row: int  # in the grid
    detection: int  # in the frame's list
    cells: int
    centre: tuple[float, float, float]
    spread: float  # root mean square distance of its cells from the centre, in metres
    dynamic: float  # share of its cells
    cut: bool  # by the edge of the view


def grid_segments(
    points: np.ndarray,
    members: Sequence[np.ndarray],
    pose: np.ndarray,
    cell: float,
    earlier: RangeImage,
) -> tuple[Grid, list[Segment]]:
    """Grid the detections, each given by its rows of `points` (N, 3) in the sensor's frame."""
    least, most = _SAMPLE_BOUNDS
    limit = min(max(_SAMPLED_POINTS // max(len(members), 1), least), most)
    # Smallest first: a cell goes to the first detection that has a point in it.
    order = sorted(range(len(members)), key=lambda i: len(members[i]))
    samples = [members[i][:: len(members[i]) // limit | 1] for i in order]
    rows = np.concatenate([np.empty(0, np.int64), *samples])
    ends = np.cumsum([len(sample) for sample in samples], dtype=np.int64)
    grid = _grid(points, rows, ends, pose, cell)
    segments = [
        Segment(row, order[row], int(cells), (x, y, z), spread, dynamic, cut > _CUT_SHARE)
        for row, (cells, x, y, z, spread, dynamic, cut) in enumerate(
            _summaries(grid, np.linalg.inv(pose), earlier).tolist()
        )
    ]
    return grid, segments


@kernel
def in_cells(origin: np.ndarray, cell: float, x: float, y: float, z: float) -> tuple:
    return x / cell - origin[0], y / cell - origin[1], z / cell - origin[2]


@kernel
def _grid(
    points: np.ndarray, rows: np.ndarray, ends: np.ndarray, pose: np.ndarray, cell: float
) -> Grid:
    origin = np.empty(3)
    for axis in range(3):
        origin[axis] = math.floor(pose[axis, 3] / cell)
    placed, keys = np.empty((len(rows), 3)), np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        row = rows[i]
        x, y, z = moved(
            pose, np.float64(points[row, 0]), np.float64(points[row, 1]), np.float64(points[row, 2])
        )
        placed[i, 0], placed[i, 1], placed[i, 2] = x, y, z
        keys[i] = cell_key(*in_cells(origin, cell, x, y, z))
    cell_of, count, table = number_keys(keys)

    means, weights = np.zeros((count, 3)), np.zeros(count)
    segment, starts = np.empty(count, np.int32), np.zeros(len(ends) + 1, np.int64)
    first = filled = 0
    for s in range(len(ends)):
        for i in range(first, ends[s]):
            at = cell_of[i]
            if at == filled:
                segment[at] = s
                filled += 1
            if at >= starts[s]:
                weights[at] += 1
                for axis in range(3):
                    means[at, axis] += placed[i, axis]
        first, starts[s + 1] = ends[s], filled
    for at in range(count):
        for axis in range(3):
            means[at, axis] /= weights[at]
    dynamic, taken = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    last_shape, shape_count = np.zeros(count, np.int64), np.zeros(count, np.int64)
    return Grid(
        means, segment, dynamic, taken, last_shape, shape_count, starts, table, origin, cell
    )


@kernel
def _summaries(grid: Grid, map_to_sensor: np.ndarray, earlier: RangeImage) -> np.ndarray:
    """Rows of cells, x, y, z, spread, share dynamic, share at the edge. Sets `grid.dynamic`."""
    rows = np.zeros((len(grid.starts) - 1, 7))
    for s in range(len(rows)):
        first, cells = grid.starts[s], grid.starts[s + 1] - grid.starts[s]
        rows[s, 0] = cells
        for at in range(first, first + cells):
            x, y, z = grid.points[at, 0], grid.points[at, 1], grid.points[at, 2]
            grid.dynamic[at] = visibility(earlier, x, y, z) == FREE
            rows[s, 5] += grid.dynamic[at] / cells
            for axis in range(3):
                rows[s, 1 + axis] += grid.points[at, axis] / cells
            if at % 3 == 0:
                rows[s, 6] += 3 * is_at_edge(earlier.fov, *moved(map_to_sensor, x, y, z)) / cells
        for at in range(first, first + cells):
            for axis in range(3):
                rows[s, 4] += (grid.points[at, axis] - rows[s, 1 + axis]) ** 2 / cells
        rows[s, 4] = np.sqrt(rows[s, 4] + grid.cell**2 / 4)
    return rows
