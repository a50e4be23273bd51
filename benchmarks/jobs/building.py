"""Commands on a building of up to ten million points, from file to file."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.inputs import SEED, building
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import timed_fspc
from fspc_ros import PointLabeller
from fspc_ros.evaluation.points.simulated_rooms import simulated_rooms
from fspc_ros.io.files import write_cloud

_MAP_ORIGIN = np.array([512_000.0, 6_123_000.0, 200.0])  # as in UTM


def run(options: Options) -> Iterator[Row]:
    dataset = simulated_rooms(options.sized(4), SEED, options.sized(50_000))
    with TemporaryDirectory() as folder:
        scan, model, out = (Path(folder, name) for name in ("scan.ply", "model", "out.ply"))
        PointLabeller().fit_dataset(dataset).save(model)
        for points in map(options.sized, (1_000_000, 10_000_000)):
            write_cloud(scan, building([room.xyz for room in dataset.rooms], points) + _MAP_ORIGIN)
            for command, *more in (("segment", "--up", 0, 0, 1), ("parse", "--model", model)):
                timing = timed_fspc(command, scan, "--labelled", out, *more)
                yield Row(f"fspc {command}, {points:,} points", timing)
