"""The `fspc` command from start to exit, with 200 exemplars and 640x480 clouds unless said."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.baselines.pointnet import StockEncoder
from benchmarks.inputs import KINDS, camera_walk, filled_bank, objects, to_and_fro
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import timed_fspc, timed_python
from fspc_ros.io.bag_writer import write_bag
from fspc_ros.io.files import write_cloud


def run(options: Options) -> Iterator[Row]:
    yield Row("--help", timed_fspc("--help", runs=options.sized(20)))
    yield Row("import torch, for scale", timed_python("-c", "import torch", runs=3))
    with TemporaryDirectory() as name:
        folder = Path(name)
        bank = ("--bank", filled_bank(folder / "bank.db", options.sized(200)).path)
        yield from _on_files(folder, bank, options)
        walk = camera_walk(320)
        for count in map(options.sized, (150, 1500)):
            order, bag = enumerate(to_and_fro(count, len(walk))), folder / f"bag_{count}"
            write_bag(bag, (replace(walk[index], stamp=1 + turn / 30) for turn, index in order))
            yield Row(f"classify, {count:,} clouds 320 wide", timed_fspc("classify", bag, *bank))
        yield Row("adapt, the short bag", timed_fspc("adapt", min(folder.glob("bag_*")), *bank))


def _on_files(folder: Path, bank: tuple[str, Path], options: Options) -> Iterator[Row]:
    scene, thing, taught = folder / "scene.ply", folder / "thing.ply", folder / "taught.npz"
    xyz = camera_walk(640)[0].xyz
    write_cloud(scene, xyz[np.isfinite(xyz[..., 0])])
    write_cloud(thing, objects(1, stream=1, points=1024)[0][0])
    clouds, classes = objects(options.sized(200))
    np.savez(taught, features=StockEncoder()(clouds), classes=classes)
    timed_fspc("classify", scene, *bank)  # Fills the caches of kernels and of features.
    ours = timed_fspc("classify", scene, *bank, runs=3)
    stock = timed_python("-m", "benchmarks.baselines.pipeline", taught, scene, runs=3)
    yield Row("classify, one file", ours, stock, "a script with Open3D and a stock PointNet")
    yield Row("segment, one file", timed_fspc("segment", scene, runs=3))
    yield Row("teach, one file", timed_fspc("teach", KINDS[0], thing, *bank))
    yield Row("bank list", timed_fspc("bank", "list", *bank, runs=3))
