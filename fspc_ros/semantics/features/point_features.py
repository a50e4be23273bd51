"""The shape of each point's neighbourhood, from the eigenvalues of its covariance.

The definitions are those of Weinmann et al., "Semantic point cloud interpretation based on optimal
neighborhoods, relevant features and efficient classifiers", 2015.
"""

import math

import numpy as np
from scipy.spatial import cKDTree

from fspc_ros.errors import InputError
from fspc_ros.geometry.eigen import eigh3
from fspc_ros.geometry.jit import kernel
from fspc_ros.geometry.sharing import share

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
_POINTS_A_SEARCH = 4096  # which bounds the memory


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
    points = np.require(xyz, np.float64, ["C", "A", "W"])
    features = np.empty((len(points), len(FEATURE_NAMES)), np.float32)
    tree = cKDTree(points, leafsize=32, balanced_tree=False)

    def describe(piece: int) -> None:
        # In the tree's order, so that successive searches find their leaves in the cache.
        rows = tree.indices[piece * _POINTS_A_SEARCH : (piece + 1) * _POINTS_A_SEARCH]
        _, members = tree.query(points[rows], min(neighbours, len(points)))
        _describe_all(points, features, rows, members.reshape(len(rows), -1))

    share(describe, math.ceil(len(points) / _POINTS_A_SEARCH))
    return features


@kernel
def _describe_all(
    points: np.ndarray, features: np.ndarray, rows: np.ndarray, members: np.ndarray
) -> None:
    for i in range(len(rows)):
        _describe(points, members[i], features[rows[i]])


@kernel
def _describe(points: np.ndarray, members: np.ndarray, out: np.ndarray) -> None:
    x0, y0, z0 = points[members[0], 0], points[members[0], 1], points[members[0], 2]
    x = y = z = xx = xy = xz = yy = yz = zz = 0.0
    for member in members:
        row = np.uint32(member)
        dx, dy, dz = points[row, 0] - x0, points[row, 1] - y0, points[row, 2] - z0
        x, y, z = x + dx, y + dy, z + dz
        xx, xy, xz = xx + dx * dx, xy + dx * dy, xz + dx * dz
        yy, yz, zz = yy + dy * dy, yz + dy * dz, zz + dz * dz
    n = len(members)
    x, y, z = x / n, y / n, z / n
    low, mid, high, nx, ny, nz = eigh3(
        xx / n - x * x,
        xy / n - x * y,
        xz / n - x * z,
        yy / n - y * y,
        yz / n - y * z,
        zz / n - z * z,
    )
    sign = 1.0 if max(nx, ny, nz) >= -min(nx, ny, nz) else -1.0
    total, scale = low + mid + high, max(high, 1e-30)
    out[0], out[1], out[2] = high, mid, low
    out[3], out[4], out[5] = sign * nx, sign * ny, sign * nz
    out[6] = low / max(total, 1e-30)
    out[7] = (high - low) / scale
    out[8] = total
    out[9] = (high - mid) / scale
    out[10] = (low * mid * high) ** (1 / 3)
    out[11] = (mid - low) / scale
    out[12] = low / scale
