import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from fspc_ros.features.inputs import CELL, PLACE, network_inputs, unit_sphere_inputs
from fspc_ros.features.local_shape import local_shapes
from fspc_ros.features.sampling import farthest_points, pack
from fspc_ros.geometry.transforms import about_z


@pytest.mark.parametrize("count", [1, 2, 37, 256, 1024])
def test_each_pick_is_the_farthest_from_the_earlier_ones(count):
    points = np.random.default_rng(count).normal(size=(count, 3)).astype(np.float32)
    picks, gaps = farthest_points(points.T.copy(), 64)
    assert len(set(picks)) == min(count, 64)
    for k in range(1, 64):
        nearest = cdist(points, points[picks[:k]]).min(axis=1)
        assert nearest[picks[k]] == pytest.approx(nearest.max(), rel=1e-3)
        assert gaps[k] == pytest.approx(nearest.max(), rel=1e-3)


def test_an_image_is_sampled_across_its_columns():
    rows, columns = np.indices((1024, 64))
    (packed,), _ = pack([np.dstack([rows, columns, 0 * rows])])
    assert len(np.unique(packed[:, 1])) == 64
    assert np.ptp(packed[:, 0]) > 1000


def test_sizes_are_those_of_the_turned_box():
    points = np.random.default_rng(0).random((1024, 3)) * (0.5, 2, 1)
    _, (sizes,) = network_inputs(*pack([points @ about_z(0.7)]))
    np.testing.assert_allclose(np.exp(sizes[:3]), (2, 0.5, 1), rtol=0.06)


@pytest.mark.parametrize(("sides", "upward"), [((1, 1, 0), 1), ((1, 0, 1), -1)])
def test_local_shape_tells_level_from_upright(sides, upward):
    points = np.random.default_rng(0).random((1024, 3)) * sides
    (samples,), _ = network_inputs(*pack([points]))
    assert np.median(samples[:, PLACE + 6]) == pytest.approx(upward, abs=0.05)


def test_cells_are_compact(objects):
    for samples in network_inputs(*pack(objects[0][:12]))[0][..., :3]:
        within = np.mean([pdist(cell).mean() for cell in samples.reshape(-1, CELL, 3)])
        assert within < 0.35 * pdist(samples).mean()


def test_the_published_input_fills_the_unit_sphere(objects):
    points, _ = unit_sphere_inputs(*pack(objects[0][:12]))
    assert points.shape == (12, 1024, 3)
    np.testing.assert_allclose(np.linalg.norm(points, axis=2).max(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("count", [1, 63, 65, 1024])
@pytest.mark.parametrize("reach", [0.05, 0.4, 3.0])
def test_local_shape_misses_no_point_within_reach(count, reach):
    points = np.random.default_rng(count).random((count, 3), np.float32)
    samples = points[points[:, 0].argsort()[:100]]
    figures = local_shapes(points.T.copy(), samples.T.copy(), np.float32(reach))
    weights = np.maximum(1 - (cdist(samples, points) / reach) ** 2, 0)
    mass = weights.sum(axis=1)
    shift = (weights @ points / mass[:, None] - samples) / reach
    np.testing.assert_allclose(figures[:3].T, 4 * shift, atol=1e-3)
    density = np.minimum(2 * np.sqrt(mass / count) / reach - 1, 3.9)
    np.testing.assert_allclose(figures[-1], density, atol=1e-3)
