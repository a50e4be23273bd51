"""Segmentation, per-point features and file reading in Open3D."""

from pathlib import Path

import numpy as np
import open3d
from scipy.spatial import KDTree

# In metres: the voxel, a plane's tolerance and DBSCAN's radius. Then the most planes to remove.
_SCENES = {
    "room": (0.04, 0.05, 0.07, 8),
    "tabletop": (0.005, 0.01, 0.012, 1),
    "lidar": (0.05, 0.05, 0.15, 8),
}
_LEAST_PLANE_SHARE = 0.07
_LEAST_VOXELS = 50


def segment(xyz: np.ndarray, preset: str = "room") -> list[np.ndarray]:
    """Each object's points, by Open3D's tutorial: voxels, RANSAC planes, then DBSCAN."""
    voxel, tolerance, radius, planes = _SCENES[preset]
    points = xyz[np.isfinite(xyz).all(axis=-1)]
    rest = _cloud(points).voxel_down_sample(voxel)
    structure: list[np.ndarray] = []
    least = max(_LEAST_PLANE_SHARE * len(rest.points), 3)
    while len(structure) < planes and len(rest.points) >= least:
        plane = rest.segment_plane(tolerance, ransac_n=3, num_iterations=200)[1]
        if len(plane) < least:
            break
        structure.append(np.asarray(rest.points)[plane])
        rest = rest.select_by_index(plane, invert=True)
    clusters = np.array(rest.cluster_dbscan(radius, min_points=3), int) + 1
    clusters[np.bincount(clusters)[clusters] < _LEAST_VOXELS] = 0
    centres = np.concatenate([np.asarray(rest.points), *structure])
    nearest = KDTree(centres).query(points, workers=-1)[1]
    of_point = np.pad(clusters, (0, len(centres) - len(clusters)))[nearest]
    groups = np.split(points[np.argsort(of_point)], np.cumsum(np.bincount(of_point)))
    return [group for group in groups[1:] if len(group)]


def point_features(xyz: np.ndarray, neighbours: int = 30) -> np.ndarray:
    cloud = _cloud(xyz)
    cloud.estimate_covariances(open3d.geometry.KDTreeSearchParamKNN(neighbours))
    spectrum, axes = np.linalg.eigh(np.asarray(cloud.covariances))
    third, second, first = spectrum.clip(1e-30).T
    total = first + second + third
    ratios = np.array([first - third, first - second, second - third, third]) / first
    volume = np.cbrt(first * second * third)
    return np.column_stack([spectrum, axes[..., 0], third / total, total, volume, *ratios])


def read(path: Path) -> np.ndarray:
    return np.asarray(open3d.io.read_point_cloud(path).points)


def _cloud(xyz: np.ndarray) -> open3d.geometry.PointCloud:
    return open3d.geometry.PointCloud(open3d.utility.Vector3dVector(xyz.astype(np.float64)))
