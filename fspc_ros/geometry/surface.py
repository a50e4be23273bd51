"""Each voxel's neighbours, and the plane through them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fspc_ros.geometry.cells import Cells, around, cells_of, columns_of
from fspc_ros.geometry.eigen import eigh3
from fspc_ros.geometry.jit import f32, i32, inline_kernel, kernel, u64
from fspc_ros.geometry.sharing import share

FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 11, 16  # the voxel itself is one of them
_CELL_EDGE = 3.0  # in voxels
_LEAST_CELL_FILL = 6.0  # voxels; below it the cloud is sparser than its grid
_LANES = 8  # cells are dealt out in turn, so that threads get equal shares of the dense ones


class Surface(NamedTuple):
    """One row a voxel. Lengths are in the unit of `centres`."""

    centres: np.ndarray  # (V, 3)
    sizes: np.ndarray  # the voxel's edge
    neighbours: np.ndarray  # (V, MOST_NEIGHBOURS), padded with the voxel itself
    normals: np.ndarray  # (V, 3), facing the origin
    spacing: np.ndarray  # the side of the square of surface that the voxel stands for
    roughness: np.ndarray  # 0 on a plane, 1 where there is no telling the normal
    rim: np.ndarray  # 0 amid a surface, about 0.4 at its open edge


def surface_of(centres: np.ndarray, sizes: np.ndarray) -> Surface:
    """`centres / sizes` must be the grid on which the voxels are unit cubes."""
    grid = centres / sizes[:, None]
    edge = _CELL_EDGE
    cells = cells_of(grid, edge)
    while len(grid) < _LEAST_CELL_FILL * (len(cells.starts) - 1) and edge < 3 * _CELL_EDGE:
        edge *= 1.4
        cells = cells_of(grid, edge)
    neighbours = np.empty((len(grid), MOST_NEIGHBOURS), np.uint32)
    spacing, roughness, rim = np.empty((3, len(grid)), np.float32)
    surface = Surface(centres, sizes, neighbours, np.empty_like(centres), spacing, roughness, rim)
    share(partial(_fill_lane, surface, grid, cells, edge), _LANES)
    return surface


@kernel
def _fill_lane(surface: Surface, grid: np.ndarray, cells: Cells, edge: float, lane: int) -> None:
    found = np.empty(MOST_NEIGHBOURS + 1, np.int32)
    counts = np.empty(len(grid), np.uint8)
    for cell in range(lane, len(cells.starts) - 1, _LANES):
        candidates = around(cells, cell)
        columns = columns_of(grid, candidates)
        squares = np.empty(len(candidates), np.float32)
        limit = f32(0.45 * edge * edge)
        for member in range(cells.starts[cell], cells.starts[cell + 1]):
            voxel = cells.members[member]
            x, y, z = grid[voxel, 0], grid[voxel, 1], grid[voxel, 2]
            for i in range(len(squares)):
                dx, dy, dz = columns[0, i] - x, columns[1, i] - y, columns[2, i] - z
                squares[i] = dx * dx + dy * dy + dz * dz
            limit = _square_radius(squares, limit, f32(2.25 * edge * edge))
            count = 0
            for i in range(len(squares)):
                found[u64(count)] = candidates[i]
                count += squares[i] < limit
            for slot in range(MOST_NEIGHBOURS):
                surface.neighbours[voxel, slot] = found[slot] if slot < count else voxel
            area = np.pi * limit / max(count, FEWEST_NEIGHBOURS)
            surface.spacing[voxel] = surface.sizes[voxel] * np.sqrt(area)
            counts[member] = max(count, 1)
    # Apart from the search above, whose branches would keep the fits from overlapping.
    for cell in range(lane, len(cells.starts) - 1, _LANES):
        for member in range(cells.starts[cell], cells.starts[cell + 1]):
            _fit_plane(surface, cells.members[member], counts[member])


@inline_kernel
def _square_radius(squares: np.ndarray, guess: float, most: float) -> float:
    """A bound with the wanted number of `squares` below it. Counting is far faster than sorting."""
    safe, crowded = f32(1e-6), f32(np.inf)
    for _ in range(12):
        count = i32(0)
        for i in range(len(squares)):
            count = i32(count + i32(squares[i] < guess))
        if count > MOST_NEIGHBOURS:
            crowded = guess
        elif count >= FEWEST_NEIGHBOURS or guess >= most:
            return guess
        else:
            safe = guess
        guess = f32(min(guess * 13.5 / (count + 0.1), most))
        if not safe < guess < crowded:
            guess = f32((safe + min(crowded, most)) / 2)
    return safe


@inline_kernel
def _fit_plane(surface: Surface, voxel: int, count: int) -> None:
    centres = surface.centres
    x0, y0, z0 = centres[voxel, 0], centres[voxel, 1], centres[voxel, 2]
    x = y = z = xx = xy = xz = yy = yz = zz = f32(0)
    for slot in range(MOST_NEIGHBOURS):  # The padding adds nothing.
        other = surface.neighbours[voxel, slot]
        dx, dy, dz = centres[other, 0] - x0, centres[other, 1] - y0, centres[other, 2] - z0
        x, y, z = x + dx, y + dy, z + dz
        xx, xy, xz = xx + dx * dx, xy + dx * dy, xz + dx * dz
        yy, yz, zz = yy + dy * dy, yz + dy * dz, zz + dz * dz
    mx, my, mz = x / count, y / count, z / count
    low, mid, high, nx, ny, nz = eigh3(
        xx - x * mx, xy - x * my, xz - x * mz, yy - y * my, yz - y * mz, zz - z * mz
    )
    facing = -1.0 if nx * x0 + ny * y0 + nz * z0 > 0 else 1.0
    surface.normals[voxel, 0] = facing * nx
    surface.normals[voxel, 1] = facing * ny
    surface.normals[voxel, 2] = facing * nz
    slack = 0.003 * high + 1e-12  # makes a line of points count as rough
    surface.roughness[voxel] = np.sqrt((low + slack) / (mid + slack))
    surface.rim[voxel] = np.sqrt(mx * mx + my * my + mz * mz) / (2 * surface.spacing[voxel])
