import numpy as np
import pytest
from scipy.spatial import cKDTree

from fspc_ros.errors import InputError
from fspc_ros.semantics.features.point_features import FEATURE_NAMES, point_features


def named(xyz, neighbours=20):
    return dict(zip(FEATURE_NAMES, point_features(xyz, neighbours).T, strict=True))


def test_features_follow_their_definitions():
    xyz = np.random.default_rng(0).random((600, 3)) * [1, 1, 0.1]
    around = xyz[cKDTree(xyz).query(xyz, 20)[1]]
    values, vectors = np.linalg.eigh([np.cov(points.T, bias=True) for points in around])
    low, mid, high = values.T
    expected = {
        "eigenvalue 1": high,
        "eigenvalue 2": mid,
        "eigenvalue 3": low,
        "curvature": low / values.sum(axis=1),
        "anisotropy": 1 - low / high,
        "eigenvalue sum": values.sum(axis=1),
        "linearity": 1 - mid / high,
        "omnivariance": np.cbrt(values.prod(axis=1)),
        "planarity": (mid - low) / high,
        "sphericity": low / high,
    }
    found = named(xyz)
    for name, value in expected.items():
        np.testing.assert_allclose(found[name], value, rtol=1e-4, err_msg=name)
    normals = np.transpose([found[f"normal {axis}"] for axis in "xyz"])
    np.testing.assert_allclose(np.abs((normals * vectors[..., 0]).sum(axis=1)), 1, atol=1e-4)


def test_a_noisy_wall_in_map_coordinates_has_one_normal():
    wall = np.random.default_rng(0).random((800, 3)) * [2, 0.002, 2] + [5e5, 6e6, 100]
    assert named(wall)["normal y"].min() > 0.99


def test_only_missing_points_get_nan():
    xyz = np.zeros((40, 3), np.float32)
    xyz[7] = np.nan
    assert np.isnan(point_features(xyz)).any(axis=1).nonzero()[0].tolist() == [7]


def test_too_few_neighbours_are_refused():
    with pytest.raises(InputError, match="at least 3"):
        point_features(np.zeros((9, 3)), 2)
