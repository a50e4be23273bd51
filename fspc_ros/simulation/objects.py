"""One object, as a sensor sees it and a segmenter cuts it out."""

import numpy as np
from numpy.random import Generator

from fspc_ros.geometry.transforms import transform
from fspc_ros.simulation.catalogue import Model
from fspc_ros.simulation.imaging.fusion import fuse, smoothed
from fspc_ros.simulation.imaging.raster import look_at, render, sample_surface, unproject
from fspc_ros.simulation.mesh import Mesh, box, join, log_uniform, pick, ripples, turned

MIN_POINTS = 24
# Kinds that stand against a wall or hang on one, so that nobody sees their back.
AGAINST_WALL = {
    "bed", "cabinet", "wardrobe", "wall_cabinet", "dresser", "night_stand", "counter", "bookshelf",
    "wall_shelf", "door", "window", "board", "picture", "curtain", "towel", "radiator", "toilet",
    "sink", "bathtub", "fridge", "washer", "stove", "television",
}  # fmt: skip
# Metres above the floor, where that is not 0.
_ELEVATION = {
    "wall_cabinet": 1.4,
    "wall_shelf": 1.2,
    "window": 0.9,
    "board": 0.9,
    "picture": 1.3,
    "towel": 0.8,
    "ceiling_light": 2.2,
    "television": 0.8,
    "monitor": 0.75,
}


def view_object(
    model: Model, rng: Generator, sensor: str | None = None, max_points: int = 1024
) -> np.ndarray:
    """(n, 3) float32 with z up, at a random heading.

    `sensor` is "depth", "lidar", "fused", or "complete" for a clean sample of the whole mesh;
    by default one that suits the object's size is drawn. An object of which the sensor keeps
    catching next to nothing is sampled whole.
    """
    if sensor is None:
        large = model.size.max() > 0.4
        shares = (0.33, 0.1, 0.5, 0.07) if large else (0.68, 0.02, 0.23, 0.07)
        sensor = str(rng.choice(("depth", "lidar", "fused", "complete"), p=shares))
    for _ in range(0 if sensor == "complete" else 5):
        seen = {"depth": _depth_view, "lidar": _lidar_view, "fused": _fused_view}[sensor](
            model, rng
        )
        if len(seen) >= MIN_POINTS and len(seen := _badly_cut(seen, model, rng)) >= MIN_POINTS:
            tilt = rng.normal(0, 0.02, 2)
            points = turned(rng.permutation(seen)[:max_points], *tilt)
            break
    else:
        points = sample_surface(model.triangles, max_points, rng)
    return turned(points, z=rng.uniform(0, 2 * np.pi)).astype(np.float32)


def _radius(model: Model) -> float:
    return float(np.linalg.norm(model.size)) / 2


def _bearing(model: Model, rng: Generator) -> tuple[float, float]:
    """The middle and the half width of the directions from which the object can be seen."""
    if model.kind in AGAINST_WALL or (model.kind in ("sofa", "desk") and rng.random() < 0.6):
        return -np.pi / 2, 1.2
    return rng.uniform(0, 2 * np.pi), np.pi


def _viewpoint(model: Model, rng: Generator, bearing: float) -> tuple[np.ndarray, float]:
    """A pose that looks at the object's middle, and its distance."""
    radius, centre = _radius(model), np.array([0, 0, model.size[2] / 2])
    if radius < 0.25 and model.kind not in _ELEVATION:
        distance, pitch = max(0.3, 3 * radius) * rng.uniform(1, 2.5), rng.uniform(0.25, 1.35)
        away, height = distance * np.cos(pitch), distance * np.sin(pitch)
    else:
        away = radius * 1.2 + rng.uniform(0.5, 2.8)
        height = rng.triangular(0.3, 1.5, 1.9) - centre[2] - _ELEVATION.get(model.kind, 0)
    offset = np.array([away * np.cos(bearing), away * np.sin(bearing), height])
    return look_at(centre + offset, centre, rng.normal(0, 0.1)), float(np.hypot(away, height))


def _focal(model: Model, distance: float, pixels: int) -> float:
    """The focal length at which the object just fits an image this wide."""
    radius = _radius(model)
    return pixels / 2 * np.sqrt(distance**2 - radius**2) / radius


def _among_neighbours(model: Model, rng: Generator) -> Mesh:
    """The object's triangles, then those of things that hide parts of it."""
    (width, depth, height), parts = model.size, [model.triangles]
    for _ in range(pick(rng, 0, 0, 1, 2)):
        size = max(width, depth) * rng.uniform(0.15, 0.6, 2)
        side = pick(rng, (1, 0), (-1, 0), (0, -1), (0, -1), (0, 1))
        at = (size + model.size[:2]) / 2 * np.where(side, side, rng.uniform(-0.8, 0.8, 2))
        parts.append(box(size[0], size[1], min(height, 1) * rng.uniform(0.3, 1.1), *at))
    if model.kind == "chair" and rng.random() < 0.35:
        parts.append(box(1.2, 0.7, 0.04, 0, -0.35 - depth * rng.uniform(0, 0.5), 0.71))
    if model.kind in ("table", "desk", "counter", "cabinet", "night_stand", "dresser"):
        for _ in range(rng.integers(0, 5)):
            at = model.size[:2] * rng.uniform(-0.4, 0.4, 2)
            thing = box(*rng.uniform(0.05, min(0.45, width / 2 + 0.05), 3))
            parts.append(thing + np.append(at, height))
    return join(*parts).astype(np.float32)


def _single_view(model: Model, rng: Generator, pixels: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The object's depth image (NaN elsewhere), the pose and the focal length."""
    middle, spread = _bearing(model, rng)
    pose, distance = _viewpoint(model, rng, middle + rng.uniform(-spread, spread))
    focal = min(_focal(model, distance, pixels), rng.uniform(300, 620))
    depth, faces = render(_among_neighbours(model, rng), pose, focal, pixels, pixels)
    depth[(faces < 0) | (faces >= len(model.triangles))] = np.nan
    return depth, pose, focal


def _depth_view(model: Model, rng: Generator) -> np.ndarray:
    depth, pose, focal = _single_view(model, rng, int(rng.integers(36, 90)))
    points = unproject(depth, focal)[np.isfinite(depth)]
    if _radius(model) < 0.25:
        points = smoothed(points, max(rng.uniform(0.001, 0.005), _radius(model) / 25))
    z = points[:, 2:]
    noise = 0.7 * rng.normal(size=z.shape) + ripples(points, rng, _radius(model) / 2)[:, :1]
    measured = z + noise * (0.0005 + 0.0012 * z**2) * log_uniform(rng, 0.4, 2)
    if rng.random() < 0.5:
        step = rng.uniform(0.001, 0.003)
        measured = 1 / (np.round(1 / measured / step) * step)
    return transform(pose, points * measured / z)


def _lidar_view(model: Model, rng: Generator) -> np.ndarray:
    depth, pose, focal = _single_view(model, rng, 96)
    rings = slice(rng.integers(3), None, rng.integers(2, 10))
    points = unproject(depth, focal)[rings][np.isfinite(depth[rings])]
    sigma = min(rng.uniform(0.004, 0.018), _radius(model) / 15)
    return transform(pose, points * (1 + rng.normal(0, sigma, (len(points), 1)) / points[:, 2:]))


def _fused_view(model: Model, rng: Generator) -> np.ndarray:
    radius, (middle, spread) = _radius(model), _bearing(model, rng)
    bearings = middle + spread * rng.uniform(0.4, 1) * rng.uniform(-1, 1, rng.integers(2, 7))
    poses, distances = zip(*(_viewpoint(model, rng, bearing) for bearing in bearings), strict=True)
    spacing = np.clip(rng.uniform(0.02, 0.045), radius / 35, radius / 9)
    focal = _focal(model, float(np.median(distances)), 64)
    mesh = _among_neighbours(model, rng)
    points, faces = fuse(mesh, poses, focal, (64, 64), spacing * 0.6, keep_thin=rng.random() < 0.5)
    points = smoothed(points[faces < len(model.triangles)], spacing * rng.uniform(0.5, 1.3))
    points = points[rng.random(len(points)) < rng.uniform(0.25, 0.6)]
    points += ripples(points, rng, 2 * radius) * radius * rng.uniform(0, 0.02)
    points += ripples(points, rng, 5 * spacing) * spacing * rng.uniform(0, 0.15)
    return points + rng.normal(0, spacing * rng.uniform(0.02, 0.15), points.shape)


def _badly_cut(points: np.ndarray, model: Model, rng: Generator) -> np.ndarray:
    """Lose the foot with the floor, patches and an end; gain some floor or a neighbour's rim."""
    radius, height = _radius(model), model.size[2]
    if rng.random() < 0.7:
        points = points[points[:, 2] > rng.uniform(0, min(0.08, 0.2 * height))]
    if rng.random() < 0.4:
        points = points[
            ripples(points, rng, radius * rng.uniform(0.6, 2))[:, 0] < rng.uniform(0.5, 1.6)
        ]
    if not len(points):
        return points
    if rng.random() < 0.25:
        along = points @ rng.normal(size=3)
        points = points[along <= np.quantile(along, rng.uniform(0.6, 0.95))]
    if rng.random() < 0.2:
        on_floor = rng.random() < 0.5
        anchor = points[points[:, 2].argmin() if on_floor else rng.integers(len(points))]
        spread = radius * rng.uniform(0.02, 0.2, 3) * (1, 1, 0.05 if on_floor else 1)
        stray = rng.uniform(-1.5, 1.5, (int(len(points) * rng.uniform(0.01, 0.1)), 3))
        points = np.concatenate([points, anchor + spread * stray])
    return points
