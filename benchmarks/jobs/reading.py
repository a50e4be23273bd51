"""Messages and files to points."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np

from benchmarks.baselines import decoding, geometry
from benchmarks.inputs import SEED
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import timed, timed_apart
from fspc_ros.io.files import read_cloud, write_cloud
from fspc_ros.io.messages.depth import unproject
from fspc_ros.io.messages.pointcloud2 import decode, encode
from fspc_ros.simulation.demo import walk


def run(options: Options) -> Iterator[Row]:
    capture, runs = next(walk(seed=SEED, width=640)), options.sized(200) + 1
    for step in (16, 32, 48):
        messages = [_message(capture.xyz, step)] * runs
        ours, stock = timed(decode, messages), timed_apart(decoding.decode, messages)
        yield Row(f"640x480 PointCloud2, {step} bytes a point", ours, stock, "NumPy")
    depths = [np.nan_to_num(capture.xyz[..., 2] * 1000).astype(np.uint16)] * runs
    intrinsics = np.asarray(capture.intrinsics)
    rays = unproject(np.ones(depths[0].shape), intrinsics)
    ours = timed(lambda depth: unproject(depth, intrinsics), depths)
    stock = timed_apart(partial(decoding.unproject, rays), depths)
    yield Row("640x480 depth image", ours, stock, "NumPy with cached rays")
    with TemporaryDirectory() as folder:
        for count in map(options.sized, (300_000, 3_000_000)):
            paths = [Path(folder, f"{count}.ply")] * 4
            write_cloud(paths[0], np.resize(np.nan_to_num(capture.xyz), (count, 3)))
            ours, stock = timed(read_cloud, paths), timed_apart(geometry.read, paths)
            yield Row(f"PLY file, {count:,} points", ours, stock, "Open3D")


def _message(xyz: np.ndarray, point_step: int) -> SimpleNamespace:
    packed = encode(xyz, **{f"extra{index}": xyz[..., 0] for index in range(point_step // 4 - 3)})
    fields = [SimpleNamespace(**field) for field in packed.fields]
    return SimpleNamespace(**vars(packed) | {"fields": fields, "is_bigendian": False})
