"""The shape of each point's neighbourhood, from the eigenvalues of its covariance.

The definitions are those of Weinmann et al., "Semantic point cloud interpretation based on optimal
neighborhoods, relevant features and efficient classifiers", 2015.
"""

import math

import numpy as np
from scipy.spatial import cKDTree

from fspc_ros.errors import InputError
from fspc_ros.geometry.sharing import share_rows

FEATURE_NAMES = (
    "eigenvalue 1",
    "eigenvalue 2",
    "eigenvalue 3",
    "normal x",
    "normal y",
    "normal z",
    "curvature",
    "anisotropy",
    "eigenvalue sum",
    "linearity",
    "omnivariance",
    "planarity",
    "sphericity",
)
NORMAL_AND_CURVATURE = slice(3, 7)
_TINY = 1e-30  # in place of a divisor of zero
_BATCH_POINTS = 2048  # searched at once, which bounds the memory


def point_features(xyz: np.ndarray, neighbours: int = 30) -> np.ndarray:
    """(N, 13) float32 in the order of `FEATURE_NAMES`; NaN where a point (N, 3) is not finite.

    Eigenvalues are in square metres, the greatest first. A normal's largest component is positive,
    which, unlike turning it upwards, is as steady on walls as on floors.
    """
    if neighbours < 3:
        raise InputError(f"a neighbourhood needs at least 3 points, not {neighbours}")
    if not np.isfinite(xyz).all():
        finite = np.isfinite(xyz).all(axis=1)
        features = np.full((len(xyz), len(FEATURE_NAMES)), np.nan, np.float32)
        features[finite] = point_features(xyz[finite], neighbours)
        return features
    points = np.asarray(xyz, np.float64)
    features = np.empty((len(points), len(FEATURE_NAMES)), np.float32)
    tree = cKDTree(points, leafsize=32, balanced_tree=False)

    def describe(batch: slice) -> None:
        # In the tree's order, so that successive searches find their leaves in the cache.
        rows = tree.indices[batch]
        _, members = tree.query(points[rows], min(neighbours, len(points)))
        features[rows] = _eigen_features(points.take(members.reshape(len(rows), -1), axis=0))

    share_rows(describe, len(points), math.ceil(len(points) / _BATCH_POINTS))
    return features


def _eigen_features(neighbourhoods: np.ndarray) -> np.ndarray:
    """(N, 13) for neighbourhoods (N, K, 3)."""
    count = neighbourhoods.shape[1]
    centred = neighbourhoods - np.full((1, count), 1 / count) @ neighbourhoods
    values, vectors = np.linalg.eigh(centred.transpose(0, 2, 1) @ centred / count)
    low, mid, high = np.maximum(values, 0).T
    normals = vectors[..., 0]
    normals[normals.max(axis=1) < -normals.min(axis=1)] *= -1
    total, scale = low + mid + high, np.maximum(high, _TINY)
    curvature, omnivariance = low / np.maximum(total, _TINY), np.cbrt(low * mid * high)
    anisotropy, linearity, planarity, sphericity = (high - low, high - mid, mid - low, low) / scale
    shape = curvature, anisotropy, total, linearity, omnivariance, planarity, sphericity
    return np.column_stack([high, mid, low, normals, *shape])
