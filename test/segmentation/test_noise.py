import numpy as np
import pytest

from fspc_ros import segment
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.evaluation.points.segments import tally
from fspc_ros.segmentation.sampling import sample_cloud
from fspc_ros.simulation.buildings import building
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.demo import walk

GRID = np.mgrid[-2:2:150j, -2:2:150j].reshape(2, -1).T
RAYS = np.c_[np.mgrid[-0.55:0.55:240j, -0.4:0.4:180j].reshape(2, -1).T, np.ones(240 * 180)]


def ceiling(rng, height):
    return np.c_[GRID, rng.normal(height, 0.01, len(GRID))]


def speckle(rng, farthest):
    return RAYS[::53] * rng.uniform(0.5, farthest, (len(RAYS[::53]), 1))


NOTHING = {
    "a few strays": lambda rng: rng.normal(2, 0.3, (60, 3)),
    "a puff": lambda rng: rng.normal(1, 0.3, (3000, 3)),
    "a solid ball": lambda rng: rng.normal(1, 0.1, (50_000, 3)),
    "a filled room": lambda rng: rng.uniform(-2, 2, (20_000, 3)),
    "random depths": lambda rng: RAYS * rng.uniform(0.5, 4, (len(RAYS), 1)),
    "speckle": lambda rng: speckle(rng, 4),
    "speckle before a wall": lambda rng: np.r_[3 * RAYS, speckle(rng, 2.8)],
    "a low ceiling": lambda rng: ceiling(rng, 1),
    "a high ceiling": lambda rng: ceiling(rng, 2.5),
    "a ceiling in a camera": lambda rng: RAYS * rng.normal(1, 0.005, (len(RAYS), 1)),
    "a ceiling at a slant": lambda rng: RAYS * (2 / (1 - RAYS[:, 1:2])),
    "strays under a ceiling": lambda rng: np.r_[ceiling(rng, 2), rng.uniform(-2, 2, (300, 3))],
}


@pytest.mark.parametrize(("preset", "scale"), [("room", 1), ("tabletop", 0.25), ("lidar", 2)])
@pytest.mark.parametrize("kind", NOTHING)
def test_noise_and_bare_planes_are_no_objects(kind, preset, scale):
    cloud = scale * NOTHING[kind](np.random.default_rng(7))
    for up in (None, (0, 0, 1), (0, -1, 0)):
        assert segment(cloud, preset, up).max() == -1


@pytest.mark.parametrize("preset", ["room", "tabletop", "lidar"])
def test_fog_is_dropped_before_the_costly_steps(preset):
    fog = np.random.default_rng(0).uniform(-2, 2, (400_000, 3))
    assert len(sample_cloud(fog, SegmentationSettings(preset=preset)).surface.centres) < 1000


def test_a_view_keeps_its_objects_in_fog():
    view = next(walk())
    clean = view.xyz.reshape(-1, 3)
    clean = clean[np.isfinite(clean).all(axis=1)]
    fog = np.random.default_rng(0).uniform(clean.min(axis=0), clean.max(axis=0), (100_000, 3))
    truth = segment(clean, up=view.up)
    found = segment(np.r_[clean, fog], up=view.up)
    score = tally(truth, found[: len(clean)])
    assert score.hits >= score.objects // 2 > 0


def test_a_large_scan_loses_no_point():
    xyz = building(np.random.default_rng(0), Catalogue(), rooms=4)[1].xyz
    voxels = sample_cloud(xyz, SegmentationSettings()).voxels
    assert len(voxels.counts) > 60_000
    assert voxels.counts.sum() == len(xyz)
