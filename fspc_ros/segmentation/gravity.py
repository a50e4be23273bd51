"""Directions that might be up, and the evidence by which a small network chooses among them."""

import numpy as np

from fspc_ros.geometry.eigen import eigh3
from fspc_ros.geometry.jit import f64, kernel
from fspc_ros.segmentation.graph import SETTINGS
from fspc_ros.segmentation.patches import Patches

_MAIN_NORMALS = 5
_SEEDS = 48  # the heaviest patches, whose normals are tried
_HEIGHT_EDGES = np.array([-0.06, 0.06, 0.2, 0.4, 0.6, 0.85, 1.2, 1.7, 2.3])  # above the bottom
_ATTITUDES = 4  # facing up, facing down, upright, slanted
_BINS = (len(_HEIGHT_EDGES) + 1) * _ATTITUDES
_SUMMARIES = 14
UP_FEATURES = _BINS + _SUMMARIES + SETTINGS
_MOST_PATCHES = 2000


def up_candidates(patches: Patches, flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors (C, 3) and their features (C, UP_FEATURES). There must be a patch."""
    kept = slice(None, None, 1 + len(patches.areas) // _MOST_PATCHES)
    centres, normals = patches.centres[kept].astype(float), patches.normals[kept].astype(float)
    areas = patches.areas[kept].astype(float)
    weights = areas * np.maximum(1 - 3 * patches.roughness[kept], 0.01)
    axes = _axes(normals, weights, np.argsort(weights)[-_SEEDS:].copy())
    directions = np.concatenate([axes, -axes])
    return directions, _evidence(directions, centres, normals, areas, flags)


def upside_down(features: np.ndarray) -> np.ndarray:
    """The features as they would be with the camera rolled by half a turn."""
    rolled = features.copy()
    rolled[:, [_BINS + 8, _BINS + 12]] *= -1  # the gaze's x, and up's y
    return rolled


@kernel
def _dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    return a[i, 0] * b[j, 0] + a[i, 1] * b[j, 1] + a[i, 2] * b[j, 2]


@kernel
def _axes(normals: np.ndarray, weights: np.ndarray, heaviest: np.ndarray) -> np.ndarray:
    """The commonest normals, the line where two such walls would meet, and the frame's y and z."""
    axes = np.zeros((_MAIN_NORMALS + 3, 3))
    left = weights.copy()
    for axis in range(_MAIN_NORMALS):
        most = -1.0
        for seed in heaviest:
            support = 0.0
            for i in range(len(left)):
                support += left[i] * (abs(_dot(normals, seed, normals, i)) > 0.98)
            if support > most:
                most = support
                for column in range(3):
                    axes[axis, column] = normals[seed, column]
        for i in range(len(left)):
            left[i] *= abs(_dot(axes, axis, normals, i)) < 0.95
    for column in range(3):
        j, k = (column + 1) % 3, (column + 2) % 3
        axes[-3, column] = axes[0, j] * axes[1, k] - axes[0, k] * axes[1, j] + 1e-9
    length = np.sqrt(_dot(axes, len(axes) - 3, axes, len(axes) - 3))
    for column in range(3):
        axes[-3, column] /= length
    axes[-2, 1] = axes[-1, 2] = 1.0
    for axis in range(len(axes)):
        for tolerance in (0.2, 0.1, 0.06):
            _refine(axes, axis, normals, weights, tolerance)
    return axes


@kernel
def _refine(
    axes: np.ndarray, axis: int, normals: np.ndarray, weights: np.ndarray, tolerance: float
) -> None:
    """Turn an axis along the normals that nearly follow it, and across those nearly across."""
    # The axis itself gets a light vote, which settles whatever the patches leave open.
    x, y, z, trace = axes[axis, 0], axes[axis, 1], axes[axis, 2], 1e-4 * weights.sum()
    xx, xy, xz = -trace * x * x, -trace * x * y, -trace * x * z
    yy, yz, zz = -trace * y * y, -trace * y * z, -trace * z * z
    for i in range(len(normals)):
        cosine = abs(_dot(axes, axis, normals, i))
        if 1 - cosine * cosine < tolerance * tolerance:
            weight = -weights[i]
            trace += weights[i]
        elif cosine < tolerance:
            weight = 0.2 * weights[i]  # chair backs and lids lean; floors and tables do not
        else:
            continue
        x, y, z = normals[i, 0], normals[i, 1], normals[i, 2]
        xx, xy, xz = xx + weight * x * x, xy + weight * x * y, xz + weight * x * z
        yy, yz, zz = yy + weight * y * y, yz + weight * y * z, zz + weight * z * z
    _, _, _, x, y, z = eigh3(xx + trace, xy, xz, yy + trace, yz, zz + trace)
    axes[axis, 0], axes[axis, 1], axes[axis, 2] = x, y, z


@kernel
def _evidence(
    ups: np.ndarray, centres: np.ndarray, normals: np.ndarray, areas: np.ndarray, flags: np.ndarray
) -> np.ndarray:
    features = np.zeros((len(ups), UP_FEATURES), np.float32)
    view, total = f64(flags[0]), areas.sum()
    gaze = np.zeros((1, 3))
    for i in range(len(areas)):
        for column in range(3):
            distance = np.sqrt(_dot(centres, i, centres, i)) + 1e-9
            gaze[0, column] += view * areas[i] / total * centres[i, column] / distance
    for up in range(len(ups)):
        bottom, top, largest, main = np.inf, -np.inf, 0.0, 0.0
        for i in range(len(areas)):
            height = _dot(ups, up, centres, i)
            if areas[i] * len(areas) >= 0.5 * total:
                bottom, top = min(bottom, height), max(top, height)
            if areas[i] > largest and abs(_dot(ups, up, normals, i)) > 0.98:
                largest, main = areas[i], height
        level = plumb = under_main = on_main = 0.0
        for i in range(len(areas)):
            height, cosine = _dot(ups, up, centres, i), _dot(ups, up, normals, i)
            share = areas[i] / total
            attitude = 2 if abs(cosine) < 0.15 else 3 if abs(cosine) < 0.97 else 0
            attitude += cosine <= -0.97 and view > 0
            band = 0
            for edge in _HEIGHT_EDGES:
                band += int(height - bottom > edge)
            features[up, band * _ATTITUDES + attitude] += share
            level += share * (abs(cosine) > 0.997)
            plumb += share * (abs(cosine) < 0.06)
            under_main += share * (height < main - 0.1)
            on_main += share * (abs(height - main) < 0.05)
        for column in range(_BINS):
            features[up, column] = 3 * np.sqrt(features[up, column])
        summaries = (
            2 * level, 2 * plumb, 2 * np.sqrt(under_main), 2 * on_main, min(top - bottom, 8.0) / 2,
            view * min(max(bottom, -6.0), 6.0) / 2, view * min(max(main, -6.0), 6.0) / 2,
            _dot(gaze, 0, ups, up), gaze[0, 0], gaze[0, 2], np.log(total) / 3,
            2 * abs(ups[up, 0]), 2 * ups[up, 1], 2 * ups[up, 2],
        )  # fmt: skip
        for column in range(_SUMMARIES):
            features[up, _BINS + column] = summaries[column]
        for flag in range(SETTINGS):
            features[up, _BINS + _SUMMARIES + flag] = flags[flag]
    return features
