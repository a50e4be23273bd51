"""Meshes as plain triangles (T, 3, 3), and the primitives that models are built from.

A primitive given `x`, `y` and `z` is centred on (x, y) and stands on z.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fspc_ros.geometry.transforms import about_z

Mesh = np.ndarray
Option = TypeVar("Option")


def pick(rng: np.random.Generator, *options: Option) -> Option:
    return options[rng.integers(len(options))]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def join(*meshes: Mesh) -> Mesh:
    return np.concatenate(meshes)


def moved(mesh: Mesh, x: float = 0, y: float = 0, z: float = 0) -> Mesh:
    return mesh + np.array([x, y, z], mesh.dtype)


def scaled(mesh: Mesh, x: float = 1, y: float = 1, z: float = 1) -> Mesh:
    return mesh * np.array([x, y, z], mesh.dtype)


def rotation(x: float = 0, y: float = 0, z: float = 0) -> np.ndarray:
    """About x, then y, then z, in radians."""
    about_x, about_y = about_z(x)[[2, 0, 1]][:, [2, 0, 1]], about_z(y)[[1, 2, 0]][:, [1, 2, 0]]
    return about_z(z) @ about_y @ about_x


def turned(mesh: Mesh, x: float = 0, y: float = 0, z: float = 0) -> Mesh:
    turn = rotation(x, y, z) if x or y else about_z(z)
    return (mesh.reshape(-1, 3) @ turn.T.astype(mesh.dtype)).reshape(mesh.shape)


def mirrored(mesh: Mesh) -> Mesh:
    """The mesh and its twin on the other side of x = 0."""
    return join(mesh, scaled(mesh, x=-1))


def fourfold(mesh: Mesh) -> Mesh:
    """The mesh and its mirror images in the other three quadrants."""
    return mirrored(join(mesh, scaled(mesh, y=-1)))


def around(mesh: Mesh, count: int) -> Mesh:
    """Copies spread evenly about the vertical."""
    return join(*(turned(mesh, z=2 * np.pi * i / count) for i in range(count)))


def bounds(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    axes = np.ascontiguousarray(mesh.reshape(-1, 3).T)
    return axes.min(axis=1), axes.max(axis=1)


def grounded(mesh: Mesh) -> Mesh:
    """Centred on the origin and standing on z = 0, as float32."""
    low, high = bounds(mesh)
    x, y, _ = (low + high) / 2
    return moved(mesh, -x, -y, -low[2]).astype(np.float32)


def sheet(grid: np.ndarray) -> Mesh:
    """The surface through a grid of points (rows, columns, 3)."""
    return grid.reshape(-1, 3)[_grid_triangles(*grid.shape[:2])]


def lathe(profile: ArrayLike, sides: int = 16, squareness: float = 0) -> Mesh:
    """Spin (radius, z) pairs about the vertical. `squareness` runs from circle 0 to square 1."""
    radius, z = np.asarray(profile, float).T
    angle = (np.arange(sides + 1) + 0.5) * (2 * np.pi / sides)
    grid = np.empty((len(z), sides + 1, 3))
    ring = np.array([np.cos(angle), np.sin(angle)]).T
    grid[..., :2] = radius[:, None, None] * np.sign(ring) * np.abs(ring) ** (1 - squareness)
    grid[..., 2] = z[:, None]
    return sheet(grid)


def box(
    width: float, depth: float, height: float, x: float = 0, y: float = 0, z: float = 0
) -> Mesh:
    return _unit_box() * (width, depth, height) + (x, y, z)


def cylinder(
    radius: float, height: float, x: float = 0, y: float = 0, z: float = 0, sides: int = 16
) -> Mesh:
    return _unit_cylinder(sides) * (radius, radius, height) + (x, y, z)


def cushion(
    width: float,
    depth: float,
    height: float,
    x: float = 0,
    y: float = 0,
    z: float = 0,
    squareness: float = 0.7,
) -> Mesh:
    """Between an ellipsoid (`squareness` 0) and a box (1)."""
    return _unit_cushion(round(squareness, 1)) * (width, depth, height) + (x, y, z)


def rod(path: Sequence[ArrayLike], radius: float, sides: int = 6) -> Mesh:
    """Cylinders from each point of the path to the next."""
    points = np.asarray(path, float)
    parts = []
    for start, (x, y, z) in zip(points, np.diff(points, axis=0), strict=False):
        upright = cylinder(radius, math.hypot(x, y, z), sides=sides)
        parts.append(turned(upright, 0, math.atan2(math.hypot(x, y), z), math.atan2(y, x)) + start)
    return join(*parts)


def vessel(profile: ArrayLike, wall: float, sides: int = 20, squareness: float = 0) -> Mesh:
    """An open container whose outside follows the (radius, z) pairs, from its foot up."""
    outside = np.asarray(profile, float)
    foot = outside[0, 1]
    inside = np.maximum(outside[::-1] - (wall, 0), (0, foot + wall))
    return lathe([(0, foot), *outside, *inside, (0, foot + wall)], sides, squareness)


def tray(width: float, depth: float, height: float, wall: float) -> Mesh:
    """A box without a lid."""
    end = box(width, wall, height, y=(depth - wall) / 2)
    sides = mirrored(box(wall, depth, height, (width - wall) / 2))
    return join(box(width, depth, wall), sides, end, scaled(end, y=-1))


def ripples(points: np.ndarray, rng: np.random.Generator, wavelength: float) -> np.ndarray:
    """A smooth random vector at each of the points (..., 3), of unit variance along each axis."""
    waves = 8
    frequency = rng.normal(0, 3.6 / wavelength, (3, waves)).astype(np.float32)
    phase = rng.uniform(0, 2 * np.pi, waves).astype(np.float32)
    mix = rng.normal(0, np.sqrt(2 / waves), (waves, 3)).astype(np.float32)
    flat = points.reshape(-1, 3).astype(np.float32, copy=False)
    return (np.sin(flat @ frequency + phase) @ mix).reshape(points.shape)


def crumpled(mesh: Mesh, rng: np.random.Generator, amplitude: float, wavelength: float) -> Mesh:
    return mesh + amplitude * ripples(mesh, rng, wavelength)


@cache
def _grid_triangles(rows: int, columns: int) -> np.ndarray:
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    return (corner + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])).reshape(-1, 3)


@cache
def _unit_cylinder(sides: int, squareness: float = 0) -> Mesh:
    mesh = lathe([(0, 0), (1, 0), (1, 1), (0, 1)], sides, squareness)
    return mesh[np.cross(mesh[:, 1] - mesh[:, 0], mesh[:, 2] - mesh[:, 0]).any(axis=1)]


@cache
def _unit_box() -> Mesh:
    return scaled(_unit_cylinder(4, squareness=1), 0.5, 0.5)


@cache
def _unit_cushion(squareness: float) -> Mesh:
    latitude = np.radians([-90, -75, -45, -15, 15, 45, 75, 90])
    radius = np.cos(latitude).round(6) ** (1 - squareness)
    z = np.sign(latitude) * np.abs(np.sin(latitude)) ** (1 - squareness)
    return lathe(np.column_stack([radius, z + 1]) / 2, 12, squareness)
