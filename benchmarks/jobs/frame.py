"""Cloud to labels in Python, beside Open3D and a stock PointNet. Each cloud is a new scene."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.baselines.pipeline import StockPipeline
from benchmarks.inputs import generator, objects
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import timed, timed_apart
from fspc_ros import FewShotClassifier, Pipeline
from fspc_ros.simulation import scenes
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.sensors import depth_camera, lidar

_CASES = (
    ("tabletop, 640 wide", "tabletop", partial(depth_camera, width=640)),
    ("room, 320 wide", "room", partial(depth_camera, width=320)),
    ("room, 640 wide", "room", partial(depth_camera, width=640)),
    ("room, 1024 wide", "room", partial(depth_camera, width=1024)),
    ("LiDAR, 16 rings", "lidar", partial(lidar, rings=16)),
    ("LiDAR, 128 rings", "lidar", partial(lidar, rings=128)),
)


def run(options: Options) -> Iterator[Row]:
    clouds, classes = objects(options.sized(200))
    classifier = FewShotClassifier().fit(clouds, classes)
    plain = StockPipeline.taught(clouds, classes, "room")
    rng, catalogue, count = generator(1), Catalogue(), options.sized(30) + 1
    rooms = [scenes.room(rng, catalogue) for _ in range(count)]
    tables = [scenes.tabletop(rng, catalogue) for _ in range(count)]
    for case, preset, sensor in _CASES:
        places = tables if preset == "tabletop" else rooms
        frames = [sensor(place, generator(seed)).xyz for seed, place in enumerate(places)]
        ours = timed(Pipeline(classifier, preset).process, frames, len)
        stock = timed_apart(replace(plain, preset=preset), frames, len)
        points = np.median([np.isfinite(xyz[..., 0]).sum() for xyz in frames])
        found = f"{np.mean(ours.kept):.1f} objects, baseline {np.mean(stock.kept):.1f}"
        yield Row(case, ours, stock, f"{points:,.0f} points; {found}")
