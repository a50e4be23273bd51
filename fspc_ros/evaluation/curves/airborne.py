"""Eigenvalue and height features of the points of an airborne scan, for the transfer study."""

import numpy as np
from scipy import ndimage

from fspc_ros.errors import InputError
from fspc_ros.semantics.features.point_features import point_features

_CELL = 1.0  # metres
_WINDOWS = (3, 11, 41)  # cells; the widest reaches the ground from the middle of a roof
_MAX_CELLS = 100_000_000


def airborne_features(xyz: np.ndarray) -> np.ndarray:
    """(N, 16) for finite points (N, 3), z up. Roots and logarithms make distances meaningful."""
    shape = point_features(xyz)
    # The horizontal parts of the normal only say which way the streets run, so they are left out.
    lengths = np.log(np.sqrt(np.maximum(shape[:, [0, 1, 2, 8, 10]], 0)) + 0.01)
    ratios = np.sqrt(np.abs(shape[:, [6, 9, 11, 12]]))
    slope = np.sqrt(np.maximum(1 - shape[:, 5:6] ** 2, 0))
    return np.hstack([lengths, ratios, slope, np.log(_heights(xyz) + 0.1)]).astype(np.float32)


def _heights(xyz: np.ndarray) -> np.ndarray:
    """Metres above the lowest point, and below the highest, in each window around a point."""
    corner = xyz[:, :2].min(axis=0)
    if np.prod(np.ptp(xyz[:, :2], axis=0) / _CELL + 1) > _MAX_CELLS:
        raise InputError(f"a scan may cover at most {_MAX_CELLS * _CELL**2 / 1e6:.0f} km²")
    rows, columns = ((xyz[:, :2] - corner) / _CELL).astype(np.int64).T
    heights = []
    for z in (xyz[:, 2].astype(np.float32), -xyz[:, 2].astype(np.float32)):
        lowest = np.full((rows.max() + 1, columns.max() + 1), np.inf, np.float32)
        np.minimum.at(lowest, (rows, columns), z)
        heights += [z - ndimage.minimum_filter(lowest, size)[rows, columns] for size in _WINDOWS]
    return np.column_stack(heights)
