"""Decoding a simulated 640x480 frame, beside the usual ways, and the time of `fspc --help`.

python benchmarks/reading.py
"""

import array
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from time import perf_counter
from types import SimpleNamespace
from typing import Any

import numpy as np

from fspc_ros.io.depth import unproject
from fspc_ros.io.pointcloud2 import decode, encode
from fspc_ros.simulation.demo import walk


def median_ms(job: Callable[[], object], repeats: int = 100) -> float:
    times = []
    for _ in range(repeats):
        start = perf_counter()
        job()
        times.append(perf_counter() - start)
    return 1000 * float(np.median(times))


def message_of(xyz: np.ndarray, point_step: int) -> Any:
    extra = {f"extra{index}": xyz[..., 0] for index in range(point_step // 4 - 3)}
    parts = vars(encode(xyz, **extra)) | {"is_bigendian": False}
    message_type, field_type = SimpleNamespace, SimpleNamespace
    if find_spec("sensor_msgs_py"):
        from sensor_msgs.msg import PointCloud2, PointField

        message_type, field_type = PointCloud2, PointField
    fields = [field_type(**field) for field in parts["fields"]]
    return message_type(
        **parts | {"fields": fields, "data": array.array("B", parts["data"].tobytes())}
    )


def with_sensor_msgs_py(message: Any) -> np.ndarray:
    """The same contiguous array that `decode` gives."""
    from sensor_msgs_py.point_cloud2 import read_points_numpy

    return np.ascontiguousarray(read_points_numpy(message, ["x", "y", "z"]))


def with_plain_numpy(depth: np.ndarray, rays: np.ndarray) -> np.ndarray:
    return rays * np.where(depth > 0, depth * np.float32(0.001), np.float32("nan"))[..., None]


def report(name: str, ours: float, other_name: str = "", other: float = 0.0) -> None:
    beside = f"; {other_name} {other:.2f} ms, {other / ours:.1f}x" if other else ""
    print(f"{name}: {ours:.2f} ms{beside}")


def main() -> None:
    capture = next(walk(width=640))
    for point_step in (16, 32, 48):
        message = message_of(capture.xyz, point_step)
        other = (
            median_ms(partial(with_sensor_msgs_py, message)) if find_spec("sensor_msgs_py") else 0
        )
        ours = median_ms(partial(decode, message))
        report(f"PointCloud2, {point_step} bytes a point", ours, "sensor_msgs_py", other)
    depth = np.nan_to_num(capture.xyz[..., 2] * 1000).astype(np.uint16)
    rays = unproject(np.ones(depth.shape), capture.intrinsics)
    ours = median_ms(partial(unproject, depth, capture.intrinsics))
    report("Depth image", ours, "NumPy", median_ms(partial(with_plain_numpy, depth, rays)))
    command = [sys.executable, "-m", "fspc_ros.cli", "--help"]
    report("fspc --help", median_ms(partial(subprocess.run, command, capture_output=True), 9))


if __name__ == "__main__":
    main()
