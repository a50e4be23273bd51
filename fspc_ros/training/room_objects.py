"""What the segmenter really cuts out of crowded simulated rooms, with the truth about each box."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.geometry.observation import Observation, no_surroundings
from fspc_ros.segmentation.cutouts import MOST_POINTS, cut_out_all
from fspc_ros.segmentation.network import load_network
from fspc_ros.segmentation.segmenter import Segmenter
from fspc_ros.simulation import scenes, sensors
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.labels import CLASSES, FIXTURES, STRUCTURE
from fspc_ros.simulation.scene import Capture

SCRAP = CLASSES.index("wall")  # the class of floor, wall and ceiling, and of several things merged
_FRAMES = 6  # of a room, which also gets one scan or one LiDAR sweep
_UP_ERROR = 0.008  # radians
_BARE_SHARE, _CUT_SHARE = 0.3, 0.4
_FEWEST_POINTS = 24

# An observation, its class, and whether it covers one object well.
Labelled = tuple[Observation, int, bool]


def room_objects(seed: tuple[int, int], meshes: Path | None, segmenter: Path) -> list[Labelled]:
    """The boxes of one new room, as a camera sees it and as a scanner or a LiDAR does."""
    rng, objects = np.random.default_rng(seed), list[Labelled]()
    scene = scenes.room(rng, catalogue_of(meshes))
    for _ in range(_FRAMES):
        frame = sensors.depth_camera(scene, rng, width=int(rng.choice([320, 320, 480])))
        objects += _boxes(frame, "room", segmenter, rng)
    if seed[1] % 2:
        return [*objects, *_boxes(sensors.lidar(scene, rng), "lidar", segmenter, rng)]
    scan = sensors.fused_scan(scene, rng)
    scanned = [*_boxes(scan, "room", segmenter, rng), *_true_objects(scan, rng)]
    whole = [each for each in scanned if each[2] and rng.random() < _CUT_SHARE]
    return [*objects, *scanned, *((_cut(each.points, rng), kind, True) for each, kind, _ in whole)]


@cache
def catalogue_of(meshes: Path | None) -> Catalogue:
    return Catalogue(meshes)


def _boxes(capture: Capture, preset: str, segmenter: Path, rng: Generator) -> Iterator[Labelled]:
    up = Rotation.from_rotvec(rng.normal(0, _UP_ERROR, 3)).apply(np.array(capture.up))
    splitter = Segmenter(SegmentationSettings(preset=preset), load_network(segmenter))
    instances, classes = capture.instances.ravel(), capture.classes.ravel()
    sizes = np.bincount(instances + 1)[1:]
    for cutout in cut_out_all(splitter.split(capture.xyz, up)):
        own = instances[cutout.indices]
        main = np.bincount(own).argmax()
        shared, kind = (own == main).sum(), int(classes[cutout.indices[own == main][0]])
        if kind < len(STRUCTURE) or shared <= len(own) / 2:
            yield cutout, SCRAP, False
        else:
            yield cutout, kind, shared > (len(own) + sizes[main] - shared) / 2


def _true_objects(scan: Capture, rng: Generator) -> Iterator[Labelled]:
    """Bare clouds, as users cut them from scans by hand. Only so does a door get a box."""
    for kind, points in scan.objects(min_points=100):
        if kind in FIXTURES or rng.random() < _BARE_SHARE:
            sample = rng.permutation(points)[:MOST_POINTS]
            yield Observation(sample, no_surroundings()), CLASSES.index(kind), True


def _cut(points: np.ndarray, rng: Generator) -> Observation:
    """A bare cloud of only the top, or of one end."""
    heading = rng.uniform(0, 2 * np.pi)
    along = points @ ((0, 0, 1) if rng.random() < 0.5 else (np.cos(heading), np.sin(heading), 0))
    kept = points[along >= along.max() - rng.uniform(0.3, 0.8) * np.ptp(along)]
    return Observation(kept if len(kept) >= _FEWEST_POINTS else points, no_surroundings())
