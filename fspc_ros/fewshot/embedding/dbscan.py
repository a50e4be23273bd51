"""DBSCAN (Ester et al., 1996) on a two-dimensional map, with a radius that the map supplies."""

import numpy as np

from fspc_ros.fewshot.vectors import nearest

NOISE = -1
_RADIUS_SAMPLE = 256


def dbscan(
    positions: np.ndarray, radius: float = 0.0, min_count: int = 5, reach: float = 2.5
) -> np.ndarray:
    """A cluster number for each of the positions (N, 2), or `NOISE`.

    Without a radius, it is `reach` times the median distance to the `min_count`th neighbour.
    """
    from sklearn.cluster import DBSCAN  # Late: it takes most of a second, and no frame needs it.

    if len(positions) == 0:
        return np.empty(0, np.int64)
    positions = (positions - positions.mean(axis=0)).astype(np.float32)
    if not radius:
        sample = positions[:: 1 + len(positions) // _RADIUS_SAMPLE]
        radius = reach * np.sqrt(np.median(nearest(sample, positions, min_count + 1)[1][:, -1]))
    # A point between two clusters joins the one found first. Sorted, the rows' order has no say.
    order = np.argsort(positions[:, 0])
    clusters = np.empty(len(positions), np.int64)
    method = DBSCAN(max(float(radius), 1e-12), min_samples=min_count, algorithm="kd_tree")
    clusters[order] = method.fit_predict(positions[order])
    return clusters
