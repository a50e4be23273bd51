"""Per-point features beside Open3D with NumPy, and the time and memory of a large scan.

    python benchmarks/semantics.py features [SCAN]...
    python benchmarks/semantics.py building [ROOM]... [--points 10000000]

The building is the labelled rooms, repeated side by side. Without any, the rooms are simulated.
"""

import resource
import subprocess
import sys
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated

import numpy as np
import typer

from fspc_ros import PointLabeller
from fspc_ros.cli.console import print_table
from fspc_ros.evaluation.simulated_rooms import simulated_rooms
from fspc_ros.io.files import write_cloud
from fspc_ros.semantics.dataset import Dataset, read_dataset
from fspc_ros.semantics.point_features import point_features
from fspc_ros.semantics.room import Room

NEIGHBOURS = 30
ROW_LENGTH = 70.0  # metres
WALL = 0.2
MAP_ORIGIN = (512_000.0, 6_123_000.0, 200.0)

app = typer.Typer(help=__doc__, add_completion=False, rich_markup_mode=None)
Scans = Annotated[list[Path] | None, typer.Argument()]


@app.command()
def features(scans: Scans = None) -> None:
    """Needs Open3D."""
    rows = []
    for room in _rooms(scans).rooms:
        ours, theirs = (_best_of_three(f, room.xyz) for f in (point_features, _open3d_features))
        rows.append(
            (room.name, len(room.xyz), f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.1f}")
        )
    print_table("Features", ("scan", "points", "ours ms", "Open3D + NumPy ms", "ratio"), rows)


@app.command()
def building(scans: Scans = None, points: int = 10_000_000) -> None:
    """Runs `fspc parse` from file to file, in a process of its own."""
    dataset, start = _rooms(scans), perf_counter()
    labeller = PointLabeller().fit_dataset(dataset)
    print(f"Trained on {len(dataset.rooms)} rooms in {perf_counter() - start:.0f} s")
    with TemporaryDirectory() as folder:
        scan, model = Path(folder, "building.ply"), Path(folder, "model")
        labeller.save(model)
        write_cloud(scan, *_side_by_side(dataset.rooms, points))
        arguments = ["parse", scan, "--model", model, "--labelled", Path(folder, "labelled.ply")]
        start = perf_counter()
        subprocess.run([sys.executable, "-m", "fspc_ros.cli", *map(str, arguments)], check=True)
        seconds, usage = perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{points:,} points in {seconds:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} s of CPU), "
        f"within {usage.ru_maxrss * 1024 / 1e9:.2f} GB"
    )


def _rooms(scans: list[Path] | None) -> Dataset:
    return read_dataset(scans) if scans else simulated_rooms(4)


def _side_by_side(rooms: list[Room], points: int) -> tuple[np.ndarray, np.ndarray | None]:
    xyz, colors = [], []
    x = y = depth = total = 0
    for room in cycle(rooms):
        width, length, _ = np.ptp(room.xyz, axis=0) + WALL
        if x + width > ROW_LENGTH:
            x, y, depth = 0, y + depth, 0
        xyz.append(room.xyz - room.xyz.min(axis=0) + np.add(MAP_ORIGIN, (x, y, 0)))
        colors.append(room.colors)
        x, depth, total = x + width, max(depth, length), total + len(room.xyz)
        if total >= points:
            break
    colored = all(each is not None for each in colors)
    return np.concatenate(xyz)[:points], np.concatenate(colors)[:points] if colored else None


def _open3d_features(xyz: np.ndarray, neighbours: int) -> np.ndarray:
    import open3d

    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(xyz.astype(np.float64)))
    cloud.estimate_covariances(open3d.geometry.KDTreeSearchParamKNN(neighbours))
    spectrum, axes = np.linalg.eigh(np.asarray(cloud.covariances))
    third, second, first = spectrum.clip(1e-30).T
    total = first + second + third
    ratios = np.array([first - third, first - second, second - third, third]) / first
    volume = np.cbrt(first * second * third)
    return np.column_stack([spectrum, axes[..., 0], third / total, total, volume, *ratios])


def _best_of_three(compute: Callable[[np.ndarray, int], np.ndarray], xyz: np.ndarray) -> float:
    """Milliseconds."""
    times = []
    for _ in range(3):
        start = perf_counter()
        compute(xyz, NEIGHBOURS)
        times.append(perf_counter() - start)
    return 1000 * min(times)


if __name__ == "__main__":
    app()
