"""What lies around each patch: the floor, the ceiling, and how much is on either side of it.

Everything here is local, so a room is judged alike alone and within a scan of its building.
"""

import numpy as np

from fspc_ros.geometry.cells import Cells, around, cells_of, columns_of
from fspc_ros.geometry.jit import f32, f64, finite_kernel, kernel

REACH = 2.0  # scene units, horizontally
FLOOR, CEILING, MAIN_LEVEL = 0, 1, 2  # columns that hold heights; the rest are areas
COLUMNS = 12
_LEVEL_STEP = 0.04


def floor_cells(centres: np.ndarray) -> Cells:
    """Upright columns, `REACH` wide, over points (P, 3) with z up."""
    return cells_of((centres * (1, 1, 0)).astype(np.float32), REACH)


def context_of(
    centres: np.ndarray, normals: np.ndarray, areas: np.ndarray, is_view: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Context (P, COLUMNS) of upright patches, and their normals turned to the open side."""
    context = np.zeros((len(centres), COLUMNS), np.float32)
    patches = np.column_stack([centres, normals, areas]).astype(np.float32)
    _fill(context, patches, floor_cells(centres))
    if not is_view:
        # With no sensor to face, a level patch faces up and any other the fuller side.
        level = np.abs(normals[:, 2]) > 0.7
        turned = np.where(level, normals[:, 2] < 0, context[:, 3] > context[:, 5])
        normals = np.where(turned[:, None], -normals, normals)
        context[turned, 3:7] = context[turned][:, [5, 6, 3, 4]]
    return context, normals


@kernel
def _fill(context: np.ndarray, patches: np.ndarray, cells: Cells) -> None:
    for cell in range(len(cells.starts) - 1):
        others = columns_of(patches, around(cells, cell))
        levels = _levels(others)
        for member in range(cells.starts[cell], cells.starts[cell + 1]):
            patch = cells.members[member]
            amounts = _amounts(patches[patch], others)
            for column in range(3):
                context[patch, column] = levels[column]
            for column in range(COLUMNS - 3):
                context[patch, 3 + column] = amounts[column] ** 0.25


@kernel
def _levels(others: np.ndarray) -> tuple[float, float, float]:
    """Heights of the bottom, the top and the largest level surface. Specks count for little."""
    heights, areas = others[2], others[6]
    bottom = heights.min()
    step = max(_LEVEL_STEP, (heights.max() - bottom) / 1000)
    bins = np.zeros((int((heights.max() - bottom) / step) + 2, 4))
    for i in range(len(heights)):
        row = int((heights[i] - bottom) / step)
        bins[row, 0] += areas[i]
        bins[row, 1] += areas[i] * heights[i]
        if abs(others[5, i]) > 0.95:
            for overlapping in (row, row + 1):
                bins[overlapping, 2] += areas[i]
                bins[overlapping, 3] += areas[i] * heights[i]
    total = areas.sum()
    speck = min(0.01 * total, 0.15)
    floor = ceiling = main = f64(bottom)
    below = largest = 0.0
    for row in range(len(bins)):
        if bins[row, 0] > 0 and below <= speck:
            floor = bins[row, 1] / bins[row, 0]
        if bins[row, 0] > 0 and total - below >= speck:
            ceiling = bins[row, 1] / bins[row, 0]
        below += bins[row, 0]
        # A ceiling may well be larger than the floor, but nothing stands on it.
        if bins[row, 2] > largest and bottom + row * step < floor + 1.9:
            largest, main = bins[row, 2], bins[row, 3] / bins[row, 2]
    return floor, ceiling, main


@finite_kernel
def _amounts(patch: np.ndarray, others: np.ndarray) -> tuple[float, ...]:
    x, y, z, nx, ny, nz = patch[0], patch[1], patch[2], patch[3], patch[4], patch[5]
    zero = f32(0)
    behind = close_behind = ahead = close_ahead = flush = flush_above = zero
    above = below = near = zero
    for i in range(others.shape[1]):
        dx, dy, dz = others[0, i] - x, others[1, i] - y, others[2, i] - z
        across = dx * dx + dy * dy
        area = others[6, i] if across < f32(REACH * REACH) else zero
        depth = dx * nx + dy * ny + dz * nz
        beside = across + dz * dz - depth * depth
        cosine = nx * others[3, i] + ny * others[4, i] + nz * others[5, i]
        close = area if (beside < f32(0.36)) & (abs(depth) < f32(1)) else zero
        in_plane = (abs(depth) < f32(0.05)) & (abs(cosine) > f32(0.9))
        stacked = area if across < f32(0.09) else zero
        behind += area if depth < f32(-0.1) else zero
        close_behind += close if depth < f32(-0.07) else zero
        ahead += area if depth > f32(0.1) else zero
        close_ahead += close if depth > f32(0.07) else zero
        flush += area if in_plane else zero
        flush_above += area if in_plane & (dz > f32(0.4)) else zero
        above += stacked if dz > f32(0.1) else zero
        below += stacked if dz < f32(-0.1) else zero
        near += area if across + dz * dz < f32(0.16) else zero
    return behind, close_behind, ahead, close_ahead, flush, flush_above, above, below, near
