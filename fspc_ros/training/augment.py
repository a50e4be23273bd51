"""Varied views of one recorded cloud."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from fspc_ros.features.sampling import MAX_POINTS
from fspc_ros.simulation.mesh import log_uniform, rotation, turned

_FEWEST_POINTS = 32
_PIXELS = 16  # Across the object, when it is seen from one side.


@dataclass(frozen=True)
class RecordedObject:
    """A source of views of a cloud (n, 3) with z up. The first is the cloud as it is.

    The others are turned and jittered, as published. With `partial`, they are also stretched, and
    some are cut, thinned or seen from one side.
    """

    label: str
    points: np.ndarray
    partial: bool

    def __call__(self, views: int, rng: Generator) -> tuple[str, list[np.ndarray]]:
        return self.label, [self.points, *(self._view(rng) for _ in range(views - 1))]

    def _view(self, rng: Generator) -> np.ndarray:
        points = rng.permutation(self.points)
        radius = max(float(np.linalg.norm(points - points.mean(axis=0), axis=1).max()), 1e-9)
        noise = 0.01
        if self.partial:
            points = _damaged(points * np.exp(rng.uniform(-0.15, 0.15, 3)), radius, rng)
            noise = log_uniform(rng, 0.001, 0.015)
        points = turned(points[:MAX_POINTS], z=rng.uniform(0, 2 * np.pi))
        return points + rng.normal(0, noise * radius, points.shape)


def _damaged(points: np.ndarray, radius: float, rng: Generator) -> np.ndarray:
    kept = points
    if rng.random() < 0.3:
        kept = _near_side(kept, radius, rng)
    if rng.random() < 0.25:
        along = kept @ rng.normal(size=3)
        kept = kept[along <= np.quantile(along, rng.uniform(0.65, 0.95))]
    if rng.random() < 0.3:
        kept = kept[: int(log_uniform(rng, 64, MAX_POINTS))]
    return kept if len(kept) >= _FEWEST_POINTS else points


def _near_side(points: np.ndarray, radius: float, rng: Generator) -> np.ndarray:
    """What a far camera, somewhat above the object, sees of it."""
    camera = rotation(x=rng.uniform(0.4, 1.5), z=rng.uniform(0, 2 * np.pi))
    seen = points @ camera / radius
    columns, rows = ((seen[:, :2] - seen[:, :2].min(axis=0)) * _PIXELS / 2).astype(int).T
    nearest = np.full((columns.max() + 1, rows.max() + 1), -np.inf)
    np.maximum.at(nearest, (columns, rows), seen[:, 2])
    return points[seen[:, 2] > nearest[columns, rows] - 0.15]
