"""Upright boxes around objects."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from fspc_ros.geometry.jit import kernel
from fspc_ros.geometry.transforms import about_z, quaternion_of, transform

_CORNER_SIGNS = np.array(list(product((-0.5, 0.5), repeat=3)))
# Pairs of rows of `Box.corners()` that an edge joins.
BOX_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


@dataclass(frozen=True, eq=False)
class Box:
    """`size` holds the full edge lengths along the columns of `rotation`; the third is up."""

    center: np.ndarray
    size: np.ndarray
    rotation: np.ndarray

    @property
    def quaternion(self) -> np.ndarray:
        """(x, y, z, w)."""
        return quaternion_of(self.rotation)

    def corners(self) -> np.ndarray:
        """(8, 3)."""
        return self.center + (_CORNER_SIGNS * self.size) @ self.rotation.T

    def transformed(self, pose: np.ndarray) -> "Box":
        return Box(transform(pose, self.center), self.size, pose[:3, :3] @ self.rotation)

    def distance(self, points: np.ndarray) -> np.ndarray:
        """From each of the points (..., 3) to the box; 0 inside it."""
        outside = np.abs((points - self.center) @ self.rotation) - self.size / 2
        return np.linalg.norm(np.maximum(outside, 0), axis=-1)


def fit_box(points: np.ndarray) -> Box:
    """The tightest upright box around finite points (N, 3) with z up, its x side the longer."""
    origin = points[0].astype(np.float64)
    heading, centre, size = tightest_box((points - origin).astype(np.float32))
    return Box(origin + centre, size, about_z(heading))


@kernel
def tightest_box(points: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Heading, centre and size of `fit_box`, for float32 points near the origin."""
    heading, step = np.pi / 4, np.pi / 18
    for _ in range(2):
        around, least = heading, np.inf
        for turn in range(-4, 5):
            x0, x1, y0, y1 = _footprint(points, around + turn * step)
            # By area alone, the L that one view sees of a cabinet ties with its diagonal.
            cost = (x1 - x0) * (y1 - y0) + (x1 - x0 + y1 - y0) * _rim_gap(
                points, around + turn * step, x0, x1, y0, y1
            )
            if cost < least:
                heading, least = around + turn * step, cost
        step /= 8
    x0, x1, y0, y1 = _footprint(points, heading)
    if x1 - x0 < y1 - y0:
        heading -= np.pi / 2
        x0, x1, y0, y1 = -y1, -y0, x0, x1
    z0, z1 = points[:, 2].min(), points[:, 2].max()
    cos, sin, x, y = np.cos(heading), np.sin(heading), (x0 + x1) / 2, (y0 + y1) / 2
    centre = np.array([cos * x - sin * y, sin * x + cos * y, (z0 + z1) / 2])
    return heading, centre, np.array([x1 - x0, y1 - y0, z1 - z0], np.float64)


@kernel
def _footprint(points: np.ndarray, heading: float) -> tuple[float, float, float, float]:
    cos, sin = np.cos(heading), np.sin(heading)
    x0 = y0 = np.inf
    x1 = y1 = -np.inf
    for i in range(len(points)):
        x, y = cos * points[i, 0] + sin * points[i, 1], cos * points[i, 1] - sin * points[i, 0]
        x0, x1, y0, y1 = min(x0, x), max(x1, x), min(y0, y), max(y1, y)
    return x0, x1, y0, y1


@kernel
def _rim_gap(
    points: np.ndarray, heading: float, x0: float, x1: float, y0: float, y1: float
) -> float:
    """Mean distance from a sample of the points to the nearest side of the footprint."""
    cos, sin = np.cos(heading), np.sin(heading)
    sample = range(0, len(points), 1 + len(points) // 256)
    total = 0.0
    for i in sample:
        x, y = cos * points[i, 0] + sin * points[i, 1], cos * points[i, 1] - sin * points[i, 0]
        total += min(x - x0, x1 - x, y - y0, y1 - y)
    return total / len(sample)
