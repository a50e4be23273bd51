"""Upright boxes around objects."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from fspc_ros.geometry.jit import f32, finite_kernel, kernel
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

    def as_json(self) -> dict[str, list[float]]:
        return {
            "center": self.center.round(4).tolist(),
            "size": self.size.round(4).tolist(),
            "quaternion": self.quaternion.round(6).tolist(),
        }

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
    xy = np.empty((2, len(points)), np.float32)
    for i in range(len(points)):
        xy[0, i], xy[1, i] = points[i, 0], points[i, 1]
    heading, step = np.pi / 4, np.pi / 18
    for _ in range(2):
        around, least = heading, np.inf
        for turn in range(-4, 5):
            x0, x1, y0, y1 = _footprint(xy, around + turn * step)
            # By area alone, the L that one view sees of a cabinet ties with its diagonal.
            cost = (x1 - x0) * (y1 - y0) + (x1 - x0 + y1 - y0) * _rim_gap(
                xy, around + turn * step, x0, x1, y0, y1
            )
            if cost < least:
                heading, least = around + turn * step, cost
        step /= 8
    x0, x1, y0, y1 = _footprint(xy, heading)
    if x1 - x0 < y1 - y0:
        heading -= np.pi / 2
        x0, x1, y0, y1 = -y1, -y0, x0, x1
    z0, z1 = points[:, 2].min(), points[:, 2].max()
    cos, sin, x, y = np.cos(heading), np.sin(heading), (x0 + x1) / 2, (y0 + y1) / 2
    centre = np.array([cos * x - sin * y, sin * x + cos * y, (z0 + z1) / 2])
    return heading, centre, np.array([x1 - x0, y1 - y0, z1 - z0], np.float64)


@finite_kernel
def _footprint(xy: np.ndarray, heading: float) -> tuple[float, float, float, float]:
    cos, sin = f32(np.cos(heading)), f32(np.sin(heading))
    x0 = y0 = f32(1e30)
    x1 = y1 = f32(-1e30)
    for i in range(xy.shape[1]):
        x, y = cos * xy[0, i] + sin * xy[1, i], cos * xy[1, i] - sin * xy[0, i]
        x0, x1 = x if x < x0 else x0, x if x > x1 else x1
        y0, y1 = y if y < y0 else y0, y if y > y1 else y1
    return x0, x1, y0, y1


@finite_kernel
def _rim_gap(xy: np.ndarray, heading: float, x0: float, x1: float, y0: float, y1: float) -> float:
    """Mean distance from the points to the nearest side of the footprint."""
    cos, sin = f32(np.cos(heading)), f32(np.sin(heading))
    total = f32(0)
    for i in range(xy.shape[1]):
        x, y = cos * xy[0, i] + sin * xy[1, i], cos * xy[1, i] - sin * xy[0, i]
        total += min(x - x0, x1 - x, y - y0, y1 - y)
    return total / xy.shape[1]
