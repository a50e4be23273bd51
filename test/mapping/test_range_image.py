import numpy as np
import pytest

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.geometry.transforms import pose_from, transform
from fspc_ros.mapping.sensing.sweeps import Sweeps
from fspc_ros.mapping.tracking import range_image


@pytest.mark.parametrize("seed", range(6))
def test_visibility_holds_whichever_way_the_sensor_faces(seed):
    rng = np.random.default_rng(seed)
    facing, pose = (
        pose_from(shift, rng.normal(size=4)) for shift in ([0, 0, 0], rng.normal(size=3))
    )
    rays = np.column_stack([rng.uniform(-0.5, 0.5, (28_000, 2)), np.ones(28_000)])
    inner = np.abs(rays[:, :2]).max(axis=1) < 0.4
    rays = transform(facing, rays / np.linalg.norm(rays, axis=1, keepdims=True))
    cloud, fov = (3 * rays).astype(np.float32), range_image.empty_fov()
    cloud[:3] = np.nan, np.inf, 0
    seen, _ = range_image.range_image_of(cloud, pose, fov, 0.2, 0.05)
    blind, _ = range_image.range_image_of(cloud * np.nan, pose, fov, 0.2, 0.05)

    def agrees(image, distance, expected):
        counts = range_image.count_visibilities(image, transform(pose, distance * rays[inner]))
        return counts[expected] > 0.99 * inner.sum()

    assert agrees(seen, 2, range_image.FREE)
    assert agrees(seen, 3.05, range_image.SURFACE)
    assert agrees(seen, 4, range_image.OCCLUDED)
    assert agrees(seen, -2, range_image.OUT_OF_VIEW)
    assert agrees(blind, 2, range_image.NO_RETURN)
    assert range_image.is_at_edge(fov, *transform(facing, np.array([0.49, 0, 1])))
    assert not range_image.is_at_edge(fov, *transform(facing, np.array([0.3, 0, 1])))


def test_sweeps_line_up_without_missed_returns_or_the_robots_body():
    settings = SegmentationSettings(preset="lidar", self_filter=(-1, -1, -1, 0, 1, 1))
    sweeps = Sweeps()
    for x in range(4):
        cloud = np.array([[10 - x, 0, 0], [0, 0, 0], [-0.8, 0, 0], [np.nan] * 3], np.float32)
        laid = sweeps.extend(cloud, pose_from([x, 0, 0], [0, 0, 0, 1]), 3, settings)
    np.testing.assert_array_equal(laid, [*cloud, [7, 0, 0], [7, 0, 0]])
