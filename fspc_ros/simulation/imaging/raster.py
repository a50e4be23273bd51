"""Turning triangles into points: a z-buffer, and an even sample of a surface."""

import numpy as np

from fspc_ros.geometry.jit import kernel
from fspc_ros.simulation.mesh import Mesh, rotation

_NEAR = 0.02


def look(eye: np.ndarray, heading: float, pitch: float, roll: float = 0) -> np.ndarray:
    """World from optical frame (x right, y down, z ahead). Pitch is positive upwards."""
    pose = np.eye(4)
    pose[:3, :3] = rotation(pitch - np.pi / 2, 0, heading - np.pi / 2) @ rotation(z=roll)
    pose[:3, 3] = eye
    return pose


def look_at(eye: np.ndarray, target: np.ndarray, roll: float = 0) -> np.ndarray:
    x, y, z = np.subtract(target, eye)
    return look(eye, np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)), roll)


def render(
    mesh: Mesh, pose: np.ndarray, focal: float, width: int, height: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's depth (inf for none) and triangle (-1), for a centred pinhole at `pose`."""
    nearness = np.zeros((height, width), np.float32)
    faces = np.full((height, width), -1, np.int32)
    _rasterise(np.ascontiguousarray(mesh, np.float32), pose, float(focal), nearness, faces)
    with np.errstate(divide="ignore"):
        return 1 / nearness, faces


def unproject(depth: np.ndarray, focal: float) -> np.ndarray:
    """(H, W, 3) in the optical frame."""
    height, width = depth.shape
    x = (np.arange(width, dtype=np.float32) - (width - 1) / 2) / np.float32(focal)
    y = (np.arange(height, dtype=np.float32) - (height - 1) / 2) / np.float32(focal)
    return np.stack([depth * x, depth * y[:, None], depth], axis=-1)


def sample_surface(mesh: Mesh, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, 3) float32 in random order, even by area, hidden faces included."""
    draws = rng.random((count, 3), np.float32)
    return _sample(np.ascontiguousarray(mesh, np.float32), draws)


@kernel
def cumulative_areas(mesh: np.ndarray) -> np.ndarray:
    areas, total = np.empty(len(mesh)), 0.0
    for t in range(len(mesh)):
        a, b, c = _corner(mesh, t, 0), _corner(mesh, t, 1), _corner(mesh, t, 2)
        normal = _cross(_minus(b, a), _minus(c, a))
        total += np.sqrt(_dot(normal, normal)) / 2
        areas[t] = total
    return areas


@kernel
def _sample(mesh: np.ndarray, draws: np.ndarray) -> np.ndarray:
    areas = cumulative_areas(mesh)
    points = np.empty((len(draws), 3), np.float32)
    for i in range(len(draws)):
        t = min(np.searchsorted(areas, draws[i, 0] * areas[-1]), len(mesh) - 1)
        u, v = draws[i, 1], draws[i, 2]
        if u + v > 1:
            u, v = 1 - u, 1 - v
        for k in range(3):
            points[i, k] = (1 - u - v) * mesh[t, 0, k] + u * mesh[t, 1, k] + v * mesh[t, 2, k]
    return points


@kernel
def _rasterise(
    mesh: np.ndarray, pose: np.ndarray, focal: float, nearness: np.ndarray, faces: np.ndarray
) -> None:
    """Homogeneous rasterisation, so that triangles which reach behind the eye need no clipping.

    A pixel's ray hits a triangle where it lies on the inner side of the three planes through the
    eye and an edge. Each is linear in the pixel, as is the inverse depth (`nearness`).
    """
    height, width = faces.shape
    cx, cy = (width - 1) / 2, (height - 1) / 2
    for t in range(len(mesh)):
        a, b, c = _seen(mesh, t, 0, pose), _seen(mesh, t, 1, pose), _seen(mesh, t, 2, pose)
        if max(a[2], b[2], c[2]) < _NEAR:
            continue
        u0, u1 = _span(a[0], b[0], c[0], a[2], b[2], c[2], focal, width)
        if u0 > u1:
            continue
        v0, v1 = _span(a[1], b[1], c[1], a[2], b[2], c[2], focal, height)
        if v0 > v1:
            continue
        edges = _cross(b, c), _cross(c, a), _cross(a, b)
        volume = _dot(a, edges[0])
        if abs(volume) < 1e-14:
            continue
        for v in range(v0, v1 + 1):
            first, last, slope, offset = float(u0), float(u1), 0.0, 0.0
            for edge in edges:
                step = edge[0] / focal / volume
                start = (edge[1] * (v - cy) / focal + edge[2]) / volume - step * cx
                if step > 0:
                    first = max(first, -start / step - 1e-6)
                elif step < 0:
                    last = min(last, -start / step + 1e-6)
                elif start < 0:
                    last = -1.0
                slope, offset = slope + step, offset + start
            if first <= last:
                for u in range(int(np.ceil(first)), int(last) + 1):
                    value = slope * u + offset
                    if value > nearness[v, u]:
                        nearness[v, u], faces[v, u] = value, t


Vector = tuple[float, float, float]


@kernel
def _span(
    a: float, b: float, c: float, za: float, zb: float, zc: float, focal: float, pixels: int
) -> tuple[int, int]:
    """The first and last pixel, along one image axis, that three corners can cover."""
    centre = (pixels - 1) / 2
    if min(za, zb, zc) < _NEAR:
        edge = centre / focal
        left = a < -edge * za and b < -edge * zb and c < -edge * zc
        right = a > edge * za and b > edge * zb and c > edge * zc
        return 0, -1 if left or right else pixels - 1
    a, b, c = a / za, b / zb, c / zc
    low, high = min(a, b, c) * focal + centre, max(a, b, c) * focal + centre
    return max(0, int(np.ceil(low))), min(pixels - 1, int(np.floor(high)))


@kernel
def _corner(mesh: np.ndarray, t: int, k: int) -> Vector:
    return float(mesh[t, k, 0]), float(mesh[t, k, 1]), float(mesh[t, k, 2])


@kernel
def _seen(mesh: np.ndarray, t: int, k: int, pose: np.ndarray) -> Vector:
    x, y, z = mesh[t, k, 0] - pose[0, 3], mesh[t, k, 1] - pose[1, 3], mesh[t, k, 2] - pose[2, 3]
    return (
        x * pose[0, 0] + y * pose[1, 0] + z * pose[2, 0],
        x * pose[0, 1] + y * pose[1, 1] + z * pose[2, 1],
        x * pose[0, 2] + y * pose[1, 2] + z * pose[2, 2],
    )


@kernel
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
