"""What a cloud's flat surfaces say of a direction that might be up."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

_SAMPLES = 1500
_NEIGHBOURS = 12
_FLATNESS = 0.1  # The most variance across a surface, as a share of that along its short side.
_MIN_FLAT = 100
_CLEAR_LEAD = 0.1  # Share of the flat points.
_TOLERANCE = math.radians(8)
_NEAREST, _FARTHEST = 0.1, 1000.0  # Metres along an axis. Some drivers put misses at the origin.


class SurfaceShares(NamedTuple):
    """Shares of the flat points."""

    floor: float  # level and seen from above, as a table's top is too
    ceiling: float  # level and seen from below
    aligned: float  # level or plumb


class Surfaces(NamedTuple):
    """A sample of the flat points, with the sensor at the origin."""

    points: np.ndarray  # (N, 3)
    normals: np.ndarray  # (N, 3), facing the sensor

    def fit(self, up: np.ndarray) -> SurfaceShares:
        cosines = self.normals @ up
        floor, ceiling = (float(np.mean(side * cosines > math.cos(_TOLERANCE))) for side in (1, -1))
        plumb = float(np.mean(abs(cosines) < math.sin(_TOLERANCE)))
        return SurfaceShares(floor, ceiling, floor + ceiling + plumb)

    def prefers(self, up: np.ndarray, other: np.ndarray) -> bool:
        ours, theirs = self.fit(up), self.fit(other)
        return ours.aligned + ours.floor > theirs.aligned + theirs.floor + _CLEAR_LEAD

    def floor_depth(self, up: np.ndarray) -> float:
        """Metres from the sensor down to the lowest level surface. There must be one."""
        level = self.points[self.normals @ up > math.cos(_TOLERANCE)]
        return float(np.quantile(-level @ up, 0.9))


def surfaces_of(xyz: np.ndarray, viewpoint: np.ndarray | None = None) -> Surfaces | None:
    """None if too little is flat. The default `viewpoint` is the origin."""
    flat = xyz.reshape(-1, 3)
    # At random, or a stride might keep to one of a LiDAR's rings.
    rows = np.random.default_rng(0).choice(len(flat), min(len(flat), 8 * _SAMPLES), replace=False)
    points = flat[rows].astype(float) - (0 if viewpoint is None else viewpoint)
    reach = abs(points).max(axis=1)
    points = points[(reach > _NEAREST) & (reach < _FARTHEST)][:_SAMPLES]
    if len(points) < _MIN_FLAT:
        return None
    around = points[KDTree(points).query(points, _NEIGHBOURS)[1]]
    around -= around.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(around.transpose(0, 2, 1) @ around)
    is_flat = variances[:, 0] < _FLATNESS * variances[:, 1]
    if is_flat.sum() < _MIN_FLAT:
        return None
    points, normals = points[is_flat], axes[is_flat, :, 0]
    return Surfaces(points, -normals * np.sign(np.sum(normals * points, axis=1, keepdims=True)))
