"""A coarse grid that lists, for each cell, the points in it and in the cells around it."""

from typing import NamedTuple

import numpy as np

from fspc_ros.geometry.grouping import AXIS_BITS, group, number_keys, slot_of
from fspc_ros.geometry.jit import kernel, u64
from fspc_ros.geometry.voxels import grid_keys


class Cells(NamedTuple):
    members: np.ndarray  # cell c holds the points members[starts[c] : starts[c + 1]]
    starts: np.ndarray
    keys: np.ndarray  # of each point
    table: np.ndarray  # from a key to its cell


def cells_of(points: np.ndarray, size: float) -> Cells:
    keys = grid_keys(points, size)
    cell_of_point, count, table = number_keys(keys)
    members, starts = group(cell_of_point, count)
    return Cells(members, starts, keys, table)


@kernel
def around(cells: Cells, cell: int) -> np.ndarray:
    """The points in a cell and its 26 neighbours."""
    key = cells.keys[cells.members[cells.starts[cell]]]
    block = np.empty(27, np.int64)
    occupied = total = 0
    for i in range(-1, 2):
        for j in range(-1, 2):
            for k in range(-1, 2):
                shifted = key + (i << 2 * AXIS_BITS) + (j << AXIS_BITS) + k
                block[occupied] = cells.table[u64(slot_of(cells.table, shifted)), 1]
                occupied += block[occupied] >= 0
    for other in block[:occupied]:
        total += cells.starts[other + 1] - cells.starts[other]
    points = np.empty(total, np.uint32)
    total = 0
    for other in block[:occupied]:
        for member in range(u64(cells.starts[other]), u64(cells.starts[other + 1])):
            points[u64(total)] = cells.members[member]
            total += 1
    return points


@kernel
def columns_of(rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """`rows[chosen].T` as contiguous float32, so that loops over the chosen rows vectorise."""
    columns = np.empty((rows.shape[1], len(chosen)), np.float32)
    for column in range(rows.shape[1]):
        for i in range(len(chosen)):
            columns[column, i] = rows[chosen[i], column]
    return columns
