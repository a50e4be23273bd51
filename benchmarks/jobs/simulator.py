"""The simulator's steps, with procedural models."""

from collections.abc import Iterator
from functools import partial

from benchmarks.inputs import generator
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import timed
from fspc_ros.simulation import scenes
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.objects import view_object
from fspc_ros.simulation.sensors import depth_camera, fused_scan, lidar


def run(options: Options) -> Iterator[Row]:
    rng, catalogue = generator(0), Catalogue()
    catalogues = [catalogue] * (options.sized(20) + 1)
    models = timed(partial(catalogue.draw, rng=rng), catalogue.kinds, lambda model: model)
    rooms = timed(partial(scenes.room, rng), catalogues, lambda room: room)
    yield Row("model", models)
    yield Row("object view", timed(partial(view_object, rng=rng), models.kept))
    yield Row("tabletop", timed(partial(scenes.tabletop, rng), catalogues))
    yield Row("room", rooms)
    yield Row("depth frame, 640 wide", timed(partial(depth_camera, rng=rng, width=640), rooms.kept))
    yield Row("LiDAR sweep, 64 rings", timed(partial(lidar, rng=rng, rings=64), rooms.kept))
    yield Row("fused scan, 50,000 points", timed(partial(fused_scan, rng=rng), rooms.kept))
