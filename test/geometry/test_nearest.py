import numpy as np
import pytest
from scipy.spatial import cKDTree

from fspc_ros.geometry.nearest import nearest_neighbours

CLOUDS = {
    "uniform": lambda rng, n: rng.random((n, 3)),
    "lattice full of ties": lambda rng, n: rng.integers(0, 6, (n, 3)).astype(float),
    "one point repeated": lambda rng, n: np.ones((n, 3)),
    "sorted line": lambda rng, n: np.arange(n)[:, None] * [0.01, 0, 0],
    "far outliers": lambda rng, n: rng.standard_cauchy((n, 3)).clip(-50, 50),
    "map coordinates": lambda rng, n: rng.random((n, 3)) + np.array([5e5, 6e6, 200]),
}


@pytest.mark.parametrize("kind", CLOUDS)
def test_distances_equal_those_of_scipy(kind):
    rng = np.random.default_rng(0)
    for size in (1, 2, 31, 32, 33, 65, 700, 3000):
        xyz, count = CLOUDS[kind](rng, size), int(rng.integers(1, 60))
        found = nearest_neighbours(xyz, count)
        expected = cKDTree(xyz).query(xyz, np.arange(min(count, size)) + 1)[0]
        distances = np.sort(np.linalg.norm(xyz[found] - xyz[:, None], axis=2))
        np.testing.assert_allclose(distances, expected, atol=2e-5)
        assert np.diff(np.sort(found)).all()


def test_no_points_have_no_neighbours():
    assert nearest_neighbours(np.empty((0, 3)), 5).shape == (0, 0)
