"""A picture of a cloud with its objects boxed and named."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from fspc_ros.errors import InputError
from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.geometry.boxes import BOX_EDGES
from fspc_ros.geometry.transforms import upright_rotation
from fspc_ros.io.files import writing
from fspc_ros.viewer.colors import label_color
from fspc_ros.viewer.render import Camera, render

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".pdf", ".svg")
_WIDTH = 1600  # pixels
_OVERSAMPLING = 2
_MAX_POINTS = 250_000
_BACKGROUND = np.array([0.985, 0.988, 0.995])
_STRUCTURE = np.array([0.90, 0.905, 0.92])
_TAG_HEIGHT, _LETTER_WIDTH = 34, 11.5  # pixels
_MAX_UNKNOWN_TAGS = 25


def save_picture(
    path: Path | str,
    xyz: np.ndarray,
    objects: Sequence[Any],
    up: ArrayLike = (0.0, 0.0, 1.0),
    colors: np.ndarray | None = None,
    numbers: Sequence[int] | None = None,
) -> None:
    """Draw the cloud from above the origin's side, with ceilings and near walls cut away.

    Objects need `box`, `label`, `score` and `indices` (None if out of view), all in the cloud's
    frame. `colors` (N, 3) uint8 replaces the points' grey. `numbers` go before the labels.
    """
    path = Path(path)
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"cannot write {path}: use one of {', '.join(PICTURE_SUFFIXES)}")
    xyz, rotation = xyz.reshape(-1, 3), upright_rotation(up)
    painted, owned = _paint(len(xyz), objects, colors)
    kept = _sample(xyz, owned)
    points = xyz[kept] @ rotation.T
    corners = np.array([o.box.corners() for o in objects]).reshape(-1, 8, 3) @ rotation.T
    # Normals are found in float32, which map coordinates would swamp.
    middle = np.median(points, axis=0) if len(points) else np.zeros(3)
    points, corners = points - middle, corners - middle
    heading = np.arctan2(middle[1], middle[0]) + 0.3
    shown = _cutaway(points, owned[kept], corners, heading)
    frame = np.concatenate([points[shown], corners.reshape(-1, 3), np.zeros((1, 3))])
    camera = Camera.framing(frame, heading, _WIDTH * _OVERSAMPLING)
    image = render(camera, points[shown], painted[kept[shown]] / 255, _BACKGROUND)
    axes = _canvas(image)
    outlines = camera.project(corners)[..., :2] / _OVERSAMPLING
    _draw_boxes(axes, objects, outlines)
    _draw_tags(axes, objects, outlines, numbers)
    with writing(path) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A letter that the font lacks shows as a box.
        axes.figure.savefig(draft)  # type: ignore[union-attr]


def _paint(
    count: int, objects: Sequence[Any], colors: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's colour (N, 3) uint8, and whether it is part of an object."""
    painted = np.empty((count, 3), np.uint8)
    painted[:] = 255 * _STRUCTURE if colors is None else colors.reshape(-1, 3)
    owned = np.zeros(count, bool)
    for found in objects:
        if found.indices is not None:
            painted[found.indices] = 0.75 * np.array(label_color(found.label)) + 0.25 * 255
            owned[found.indices] = True
    return painted, owned


def _sample(xyz: np.ndarray, owned: np.ndarray) -> np.ndarray:
    """Rows to draw: not missed returns, nor strays so far off that they would shrink the rest."""
    rows = np.flatnonzero(np.isfinite(xyz).all(axis=1) & (xyz != 0).any(axis=1))
    if len(rows) > _MAX_POINTS:
        rows = np.random.default_rng(0).choice(rows, _MAX_POINTS, replace=False)
    if not len(rows):
        return rows
    low, high = np.quantile(xyz[rows], (0.02, 0.98), axis=0)
    slack = 0.15 * (high - low).max()
    return rows[
        owned[rows] | ((xyz[rows] >= low - slack) & (xyz[rows] <= high + slack)).all(axis=1)
    ]


def _cutaway(
    points: np.ndarray, owned: np.ndarray, corners: np.ndarray, heading: float
) -> np.ndarray:
    """Which points to show: all but the structure that would hide objects."""
    if not owned.any():
        return np.ones(len(points), bool)
    floor = np.quantile(points[:, 2], 0.01)
    top = floor + 1.15 * (np.quantile(corners[:, :, 2].max(axis=1), 0.8) - floor)
    ceiling = np.quantile(points[:, 2], 0.98)
    if (points[:, 2] > ceiling - 0.08 * (ceiling - floor)).mean() > 0.1:
        top = min(top, floor + 0.85 * (ceiling - floor))
    # Looking along the view, structure goes where it is nearer than the objects in its column.
    cos, sin = np.cos(heading), np.sin(heading)
    along, across = points[:, :2] @ (cos, sin), points[:, :2] @ (-sin, cos)
    column = np.digitize(across, np.linspace(across.min(), across.max(), 60))
    near, far = np.full(61, np.inf), np.full(61, -np.inf)
    np.minimum.at(near, column, along)
    np.maximum.at(far, column, along)
    in_front = along < near[column] + 0.25 * (far[column] - near[column])
    low = points[:, 2] < floor + 0.12 * (top - floor)
    return owned | low | (~in_front & (points[:, 2] < top))


def _canvas(image: np.ndarray) -> Axes:
    """Axes in pixels of the finished picture, showing the oversampled image."""
    height, width = np.array(image.shape[:2]) // _OVERSAMPLING
    blocks = image.reshape(height, _OVERSAMPLING, width, _OVERSAMPLING, 3)
    axes = Figure(figsize=(width / 100, height / 100), dpi=100).add_axes((0, 0, 1, 1))
    axes.imshow(blocks.mean(axis=(1, 3)), interpolation="none", aspect="auto")
    axes.set_axis_off()
    axes.autoscale(False)
    return axes


def _draw_boxes(axes: Axes, objects: Sequence[Any], outlines: np.ndarray) -> None:
    for found, outline in zip(objects, outlines, strict=True):
        width = 0.8 if found.label == UNKNOWN else 1.5
        color = _ink(found.label)
        axes.add_collection(
            LineCollection(
                list(outline[BOX_EDGES]), colors=color, linewidths=width, capstyle="round"
            )
        )


def _draw_tags(
    axes: Axes, objects: Sequence[Any], outlines: np.ndarray, numbers: Sequence[int] | None
) -> None:
    """A tag above each box, moved along a leader line until it covers no other."""
    crowded = sum(found.label == UNKNOWN for found in objects) > _MAX_UNKNOWN_TAGS
    taken: list[tuple[float, float, float]] = []
    for index in sorted(range(len(objects)), key=lambda i: objects[i].label == UNKNOWN):
        found = objects[index]
        known = found.label != UNKNOWN
        words = [] if numbers is None else [f"#{numbers[index]}"]
        if known or not (crowded or words):
            words += [found.label[:32], f"{found.score:.0%}"] if known else [UNKNOWN]
        if not words:
            continue
        text = " ".join(words)
        x, y = outlines[index, 1::2].mean(axis=0)  # The middle of the top face.
        top = outlines[index, :, 1].min() - _TAG_HEIGHT / 2
        place = _free_place(x, top, (len(text) + 2) * _LETTER_WIDTH, taken)
        color = _ink(found.label)
        axes.plot(
            [x, place[0]], [y, place[1]], color=color, lw=0.9, marker="o", ms=3, markevery=[0]
        )
        axes.text(
            *place,
            text,
            color="white" if known else color,
            size=12 if known else 10,
            weight="bold" if known else "normal",
            ha="center",
            va="center",
            parse_math=False,
            zorder=5 + known,
            bbox={"boxstyle": "round,pad=0.35", "fc": color if known else "white", "ec": color},
        )


def _free_place(
    x: float, y: float, width: float, taken: list[tuple[float, float, float]]
) -> tuple[float, float]:
    x = min(max(x, width / 2), _WIDTH - width / 2)
    for step in (0, -1, -2, 1, -3, 2, 3, 0):
        row = max(y + step * _TAG_HEIGHT, _TAG_HEIGHT / 2)
        if all(abs(x - a) > (width + w) / 2 or abs(row - b) >= _TAG_HEIGHT for a, b, w in taken):
            break
    taken.append((x, row, width))
    return x, row


def _ink(label: str) -> tuple[float, float, float]:
    """The label's colour, dark enough to carry white text."""
    color = np.array(label_color(label)) / 255
    red, green, blue = color * min(1.0, 0.46 / (color @ (0.3, 0.59, 0.11)))
    return red, green, blue
