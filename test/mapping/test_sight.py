import numpy as np
import pytest

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.geometry.transforms import pose_from, transform
from fspc_ros.mapping.sensing.sweeps import Sweeps
from fspc_ros.mapping.tracking import sight


@pytest.mark.parametrize("seed", range(6))
def test_verdicts_hold_whichever_way_the_sensor_faces(seed):
    rng = np.random.default_rng(seed)
    facing, pose = (
        pose_from(shift, rng.normal(size=4)) for shift in ([0, 0, 0], rng.normal(size=3))
    )
    rays = np.column_stack([rng.uniform(-0.5, 0.5, (28_000, 2)), np.ones(28_000)])
    inner = np.abs(rays[:, :2]).max(axis=1) < 0.4
    rays = transform(facing, rays / np.linalg.norm(rays, axis=1, keepdims=True))
    cloud, field = (3 * rays).astype(np.float32), sight.empty_field()
    cloud[:3] = np.nan, np.inf, 0
    seen, _ = sight.sight_of(cloud, pose, field, 0.2, 0.05)
    blind, _ = sight.sight_of(cloud * np.nan, pose, field, 0.2, 0.05)

    def agrees(view, distance, expected):
        found = sight.verdicts(view, transform(pose, distance * rays[inner]))
        return np.mean(found == expected) > 0.99

    assert agrees(seen, 2, sight.EMPTY)
    assert agrees(seen, 3.05, sight.SURFACE)
    assert agrees(seen, 4, sight.HIDDEN)
    assert agrees(seen, -2, sight.OUTSIDE)
    assert agrees(blind, 2, sight.SILENT)
    assert sight.is_at_edge(field, *transform(facing, np.array([0.49, 0, 1])))
    assert not sight.is_at_edge(field, *transform(facing, np.array([0.3, 0, 1])))


def test_sweeps_line_up_without_missed_returns_or_the_robots_body():
    settings = SegmentationSettings(preset="lidar", self_filter=(-1, -1, -1, 0, 1, 1))
    sweeps = Sweeps()
    for x in range(4):
        cloud = np.array([[10 - x, 0, 0], [0, 0, 0], [-0.8, 0, 0], [np.nan] * 3], np.float32)
        laid = sweeps.extend(cloud, pose_from([x, 0, 0], [0, 0, 0, 1]), 3, settings)
    np.testing.assert_array_equal(laid, [*cloud, [7, 0, 0], [7, 0, 0]])
