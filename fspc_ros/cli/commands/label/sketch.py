"""Showing the user an object: in the terminal, or as a picture."""

from pathlib import Path

import numpy as np

from fspc_ros.geometry.boxes import fit_box
from fspc_ros.geometry.transforms import upright_rotation
from fspc_ros.mapping.snapshot import TrackedObject

_SCENE_POINTS = 12_000
_SCENE_MARGIN = 1.2  # metres
_DOTS = 48  # along each side of a view; a character holds 2 by 4
_BLANK = 0x2800
_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])  # Unicode's order of the dots


def sketch(points: np.ndarray) -> str:
    """Points (n, 3) with z up in Braille dots: from the front, the side and above."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred[:, :2].T @ centred[:, :2])[1][:, ::-1]
    aligned = np.column_stack([centred[:, :2] @ axes, -centred[:, 2]])
    aligned -= aligned.min(axis=0)
    along, across, down = (aligned * ((_DOTS - 1) / max(aligned.max(), 1e-9))).round().astype(int).T
    views = {"front": (down, along), "side": (down, across), "above": (across, along)}
    pitch = _DOTS + 4
    canvas = np.zeros((_DOTS, len(views) * pitch), int)
    for number, (rows, columns) in enumerate(views.values()):
        canvas[rows, columns + number * pitch] = 1
    cells = np.einsum("ricj,ij->rc", canvas.reshape(_DOTS // 4, 4, -1, 2), _BITS)
    lines = ["".join(chr(_BLANK + cell) if cell else " " for cell in row) for row in cells]
    titles = "".join(name.ljust(pitch // 2) for name in views)
    return "\n".join(line.rstrip() for line in [titles, *lines]).rstrip()


def crop_scene(xyz: np.ndarray, indices: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The points around an object, as (m, 4): x, y, z up, and 1 on the object."""
    xyz, rng = xyz.reshape(-1, 3), np.random.default_rng(0)
    centre = xyz[indices].mean(axis=0)
    reach = np.linalg.norm(np.ptp(xyz[indices], axis=0)) / 2 + _SCENE_MARGIN
    rows = np.flatnonzero(np.linalg.norm(xyz - centre, axis=1) < reach)
    rows = np.union1d(rng.permutation(rows)[:_SCENE_POINTS], indices[:1])
    # A picture's camera stands at the origin. Move that near, on the line from the sensor.
    offset = centre * (1 - 2 * reach / max(np.linalg.norm(centre), 2 * reach))
    points = (xyz[rows] - offset) @ upright_rotation(up).T
    return np.column_stack([points, np.isin(rows, indices)]).astype(np.float32)


def draw_in_scene(path: Path, scene: np.ndarray, label: str, score: float) -> None:
    """`scene` is from `crop_scene`."""
    from fspc_ros.viewer.picture import save_picture

    xyz, own = scene[:, :3], np.flatnonzero(scene[:, 3])
    boxed = [TrackedObject(0, label, score, fit_box(xyz[own]), own)]
    save_picture(path, xyz, boxed)
