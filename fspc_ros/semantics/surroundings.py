"""What lies around each piece of surface, within a fixed reach.

Nothing farther away has any say, so a room is described alike alone and in a tile of its building.
Lengths are in metres, z up, with heights counted from the local floor.
"""

import numpy as np

from fspc_ros.geometry.cells import Cells, around, cells_of, columns_of
from fspc_ros.geometry.jit import kernel
from fspc_ros.geometry.sharing import share
from fspc_ros.semantics.pieces import AREA, HEIGHT, NX, NY, NZ, TRAITS, X, Y, Z

REACH = 1.2  # horizontally


def _bins(*edges: float, start: float = 0.0, step: float = 0.01, count: int = 300) -> np.ndarray:
    """The bin of every `step` from `start`, so that binning is one look-up."""
    return np.searchsorted(edges, start + step * (np.arange(count) + 0.5)).astype(np.uint8)


_RING_SQUARES = (0.25**2, 0.6**2)
_RINGS, _HEIGHTS, _DEPTHS = 3, 8, 9
_HEIGHT_BIN = _bins(0.12, 0.35, 0.6, 0.85, 1.15, 1.55, 2.1)
_DEPTH_BIN = _bins(-0.6, -0.25, -0.09, -0.03, 0.03, 0.09, 0.25, 0.6, start=-1.5)
# Where each group of a description starts.
_BY_HEIGHT = 0  # ring x height x (upright, level)
_BY_DEPTH = _BY_HEIGHT + _RINGS * _HEIGHTS * 2  # (near the normal's line, parallel) x depth
_EXTENTS = _BY_DEPTH + 2 * _DEPTHS
_MEANS = _EXTENTS + 10  # ring x (area, traits)


def surroundings_of(pieces: np.ndarray) -> np.ndarray:
    """A description (P, F) of each row of `Pieces.table`."""
    cells = cells_of(pieces[:, :3] * np.array([1, 1, 0], np.float32), REACH)
    described = np.zeros(
        (len(pieces), _MEANS + _RINGS * (1 + pieces.shape[1] - TRAITS)), np.float32
    )
    share(lambda cell: _describe_cell(pieces, cells, cell, described), len(cells.starts) - 1)
    np.sqrt(described[:, :_EXTENTS], out=described[:, :_EXTENTS])  # Areas span decades.
    return described


@kernel
def _describe_cell(pieces: np.ndarray, cells: Cells, cell: int, described: np.ndarray) -> None:
    candidates = around(cells, cell)
    plan, near = columns_of(pieces[:, :2], candidates), np.empty(len(candidates), np.int32)
    for row in cells.members[cells.starts[cell] : cells.starts[cell + 1]]:
        count = 0
        for i in range(len(candidates)):
            dx, dy = plan[0, i] - pieces[row, X], plan[1, i] - pieces[row, Y]
            near[count] = candidates[i]
            count += dx * dx + dy * dy < REACH * REACH
        _add_volumes(pieces, row, near[:count], described[row])
        _add_planes(pieces, row, near[:count], described[row])


@kernel
def _add_volumes(pieces: np.ndarray, row: int, near: np.ndarray, out: np.ndarray) -> None:
    """Area by ring and height, and the mean traits in shells."""
    traits = pieces.shape[1] - TRAITS
    for other in near:
        piece = pieces[other]
        across = (piece[X] - pieces[row, X]) ** 2 + (piece[Y] - pieces[row, Y]) ** 2
        height = _HEIGHT_BIN[min(max(int(100 * piece[HEIGHT]), 0), len(_HEIGHT_BIN) - 1)]
        slot = _BY_HEIGHT + 2 * (_ring(across) * _HEIGHTS + height)
        out[slot + (abs(piece[NZ]) > 0.7)] += piece[AREA]
        apart = across + (piece[Z] - pieces[row, Z]) ** 2
        if apart < REACH * REACH:
            slot = _MEANS + _ring(apart) * (1 + traits)
            out[slot] += piece[AREA]
            for trait in range(traits):
                out[slot + 1 + trait] += piece[AREA] * piece[TRAITS + trait]
    for slot in range(_MEANS + 1 + traits, len(out)):
        out[slot] += out[slot - 1 - traits]  # From shells to balls, which are never empty.
    for slot in range(_MEANS, len(out), 1 + traits):
        for trait in range(traits):
            out[slot + 1 + trait] /= out[slot]


@kernel
def _add_planes(pieces: np.ndarray, row: int, near: np.ndarray, out: np.ndarray) -> None:
    """Area by depth along the normal, and how far the piece's own plane and column reach."""
    own = pieces[row]
    nx, ny, nz = own[NX], own[NY], own[NZ]
    low = high = own[HEIGHT]
    top, left, right, lean, ahead, behind = own[HEIGHT], 0.0, 0.0, 0.0, REACH, REACH
    for other in near:
        piece = pieces[other]
        dx, dy, dz = piece[X] - own[X], piece[Y] - own[Y], piece[Z] - own[Z]
        depth, sideways = dx * nx + dy * ny + dz * nz, dy * nx - dx * ny
        beside = dx * dx + dy * dy + dz * dz - depth * depth
        slot = _BY_DEPTH + _DEPTH_BIN[min(max(int(100 * depth + 150), 0), len(_DEPTH_BIN) - 1)]
        lean += piece[AREA] * min(max(depth, -0.3), 0.3)
        if beside < 0.09:
            out[slot] += piece[AREA]
            if abs(depth) > 0.12:
                ahead = min(ahead, depth) if depth > 0 else ahead
                behind = min(behind, -depth) if depth < 0 else behind
        if dx * dx + dy * dy < 0.04 and piece[HEIGHT] < 2.2:
            top = max(top, piece[HEIGHT])
        if abs(nx * piece[NX] + ny * piece[NY] + nz * piece[NZ]) > 0.9:
            out[slot + _DEPTHS] += piece[AREA]
            if abs(depth) < 0.04 and abs(sideways) < 0.25:
                low, high = min(low, piece[HEIGHT]), max(high, piece[HEIGHT])
            if abs(depth) < 0.04 and abs(dz) < 0.25:
                left, right = max(left, -sideways), max(right, sideways)
    # A normal has no side of its own. A level piece faces up, and any other the fuller side.
    if (nz if abs(nz) > 0.7 else lean) < 0:
        ahead, behind = behind, ahead
        for start in (_BY_DEPTH, _BY_DEPTH + _DEPTHS):
            for step in range(_DEPTHS // 2):
                first, last = start + step, start + _DEPTHS - 1 - step
                out[first], out[last] = out[last], out[first]
    extents = (
        low * 1.0, high * 1.0, high * 1.0 - low, top * 1.0, top * 1.0 - own[HEIGHT],
        min(left, right), left + right, abs(lean), ahead, behind,
    )  # fmt: skip
    for column in range(len(extents)):
        out[_EXTENTS + column] = extents[column]


@kernel
def _ring(square: float) -> int:
    return (square > _RING_SQUARES[0]) + (square > _RING_SQUARES[1])
