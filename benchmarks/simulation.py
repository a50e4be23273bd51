"""Median CPU time of each of the simulator's steps, on one thread, with procedural models."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from fspc_ros.simulation import scenes, sensors
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.objects import view_object

SCENES = 20


def timed(name: str, step: Callable[[Any], Any], inputs: Iterable[Any]) -> list[Any]:
    results, seconds = [], []
    for item in inputs:
        start = time.thread_time()
        results.append(step(item))
        seconds.append(time.thread_time() - start)
    print(f"{name:28}{1000 * np.median(seconds):8.1f} ms")
    return results


def main() -> None:
    rng, catalogue = np.random.default_rng(0), Catalogue()
    models = timed("model", partial(catalogue.draw, rng=rng), catalogue.kinds)
    timed("object view", partial(view_object, rng=rng), models)
    timed("tabletop", partial(scenes.tabletop, rng), [catalogue] * SCENES)
    rooms = timed("room", partial(scenes.room, rng), [catalogue] * SCENES)
    timed("depth frame, 640 wide", partial(sensors.depth_camera, rng=rng, width=640), rooms)
    timed("LiDAR sweep, 64 rings", partial(sensors.lidar, rng=rng, rings=64), rooms)
    timed("fused scan, 50,000 points", partial(sensors.fused_scan, rng=rng), rooms)


if __name__ == "__main__":
    main()
