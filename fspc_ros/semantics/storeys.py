"""Cutting a building into storeys, so that heights count from each storey's own floor."""

import numpy as np
from scipy.signal import find_peaks

_BIN = 0.05  # metres, as are the lengths below
_HEADROOM = 1.9
_THICKEST_SLAB = 1.3  # with a suspended ceiling under it
_MIN_STOREY_HEIGHT = 1.2  # of what was scanned above a floor
_PLAN_CELL = 0.5
_LEAST_PROMINENCE = 0.15  # of a level, against the largest
_SAMPLE = 500_000


def storey_cuts(xyz: np.ndarray) -> list[float]:
    """Ascending heights between the storeys of finite points (N, 3), z up.

    A cut needs a slab seen from both sides: a level surface with another just above it. A single
    level may be a ceiling beside a higher hall.
    """
    sample = xyz[:: 1 + len(xyz) // _SAMPLE]
    below, top = np.quantile(sample[:, 2], [0.002, 0.998]).tolist()
    if top - below < _HEADROOM + _MIN_STOREY_HEIGHT:
        return []
    edges = np.arange(below - 3 * _BIN, top + 4 * _BIN, _BIN)
    counts = np.histogram(sample[:, 2], edges)[0]
    counts = counts[:-1] + counts[1:]  # A level may straddle two bins.
    levels = edges[1 + find_peaks(counts, prominence=_LEAST_PROMINENCE * counts.max())[0]]
    cuts = []
    for floor in levels[levels < top - _MIN_STOREY_HEIGHT][::-1].tolist():
        ceilings = levels[
            (levels < floor) & (levels > max(floor - _THICKEST_SLAB, below + _HEADROOM))
        ]
        if any(_covers(sample, floor, ceiling) for ceiling in ceilings):
            cuts.append(floor - min((floor - ceilings[-1]) / 2, 0.2))
    # Desks above a slab pass the test too. The lowest level of such a run is the floor.
    cuts.reverse()
    return [cut for i, cut in enumerate(cuts) if i == 0 or cut - cuts[i - 1] > _HEADROOM]


def _covers(xyz: np.ndarray, upper: float, lower: float) -> bool:
    """Whether the smaller of two levels lies mostly over or under the other."""
    first, second = (_plan(xyz[np.abs(xyz[:, 2] - height) < _BIN]) for height in (upper, lower))
    return len(first & second) > 0.6 * min(len(first), len(second))


def _plan(xyz: np.ndarray) -> set[tuple[int, ...]]:
    """The cells that a level fills. The walls that cross it leave only a few points in theirs."""
    cells, counts = np.unique(xyz[:, :2] // _PLAN_CELL, axis=0, return_counts=True)
    return set(map(tuple, cells[counts > 0.5 * np.quantile(counts, 0.75)].tolist()))
