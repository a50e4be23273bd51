"""DBSCAN (Ester et al., 1996) on a two-dimensional map, with a radius that the map supplies.

It is a kernel because importing scikit-learn's in a live node would stall the frames for a second.
"""

import numpy as np

from fspc_ros.fewshot.vectors import nearest
from fspc_ros.geometry.jit import kernel

NOISE = -1
_RADIUS_SAMPLE = 256


def dbscan(
    positions: np.ndarray, radius: float = 0.0, min_count: int = 5, reach: float = 2.5
) -> np.ndarray:
    """A cluster number for each of the positions (N, 2), or `NOISE`.

    Without a radius, it is `reach` times the median distance to the `min_count`th neighbour.
    """
    if len(positions) == 0:
        return np.empty(0, np.int64)
    positions = (positions - positions.mean(axis=0)).astype(np.float32)
    if not radius:
        sample = positions[:: 1 + len(positions) // _RADIUS_SAMPLE]
        radius = reach * np.sqrt(np.median(nearest(sample, positions, min_count + 1)[1][:, -1]))
    # Sorted along x, a point's neighbours lie in one short run.
    order = np.argsort(positions[:, 0])
    xs, ys = positions[order, 0], positions[order, 1]
    first = np.searchsorted(xs, xs - np.float32(radius), "left")
    last = np.searchsorted(xs, xs + np.float32(radius), "right")
    clusters = np.empty(len(positions), np.int64)
    clusters[order] = _grow(xs, ys, first, last, float(radius) ** 2, min_count)
    return clusters


@kernel
def _grow(
    xs: np.ndarray, ys: np.ndarray, first: np.ndarray, last: np.ndarray, square: float, least: int
) -> np.ndarray:
    count = len(xs)
    crowds = np.zeros(count, np.int64)
    for i in range(count):
        for j in range(first[i], last[i]):
            crowds[i] += (xs[i] - xs[j]) ** 2 + (ys[i] - ys[j]) ** 2 <= square
    clusters, stack = np.full(count, NOISE, np.int64), np.empty(count, np.int64)
    found = 0
    for seed in range(count):
        if clusters[seed] != NOISE or crowds[seed] < least:
            continue
        clusters[seed], stack[0], depth = found, seed, 1
        while depth:
            depth -= 1
            i = stack[depth]
            for j in range(first[i], last[i]):
                if clusters[j] == NOISE and (xs[i] - xs[j]) ** 2 + (ys[i] - ys[j]) ** 2 <= square:
                    clusters[j], stack[depth] = found, j
                    depth += crowds[j] >= least
        found += 1
    return clusters
