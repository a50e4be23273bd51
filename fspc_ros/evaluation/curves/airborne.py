"""Eigenvalue and height features of the points of an airborne scan, for the transfer study."""

import numpy as np
from scipy import ndimage

from fspc_ros.errors import InputError
from fspc_ros.semantics.features.point_features import FEATURE_NAMES, point_features

_CELL = 1.0  # metres
_WINDOWS = (3, 11, 41)  # cells; the widest reaches the ground from the middle of a roof
_MAX_CELLS = 100_000_000
_SQUARED_LENGTHS = (
    "eigenvalue 1",
    "eigenvalue 2",
    "eigenvalue 3",
    "eigenvalue sum",
    "omnivariance",
)
_RATIOS = ("curvature", "linearity", "planarity", "sphericity")


def airborne_features(xyz: np.ndarray) -> np.ndarray:
    """(N, 16) for finite points (N, 3), z up. Roots and logarithms make distances meaningful."""
    shape = dict(zip(FEATURE_NAMES, point_features(xyz).T, strict=True))
    lengths = [np.log(np.sqrt(shape[name]) + 0.01) for name in _SQUARED_LENGTHS]
    ratios = [np.sqrt(shape[name]) for name in _RATIOS]
    # The horizontal parts of the normal only say which way the streets run, so they are left out.
    slope = np.sqrt(np.maximum(1 - shape["normal z"] ** 2, 0))
    return np.column_stack([*lengths, *ratios, slope, np.log(_heights(xyz) + 0.1)])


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
