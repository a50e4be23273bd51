"""Rate, latency, memory and start-up of the real node, fed over DDS on loopback.

    python benchmarks/live.py [BAG] [--minutes 30]

The bag's first clouds are played to and fro at 16 bytes a point, with stamps that run on, while an
object is taught every few seconds, into a temporary bank. Without a bag, the room is simulated.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from time import monotonic, sleep
from typing import Annotated

import numpy as np
import psutil
import typer
from diagnostic_msgs.msg import DiagnosticArray
from fspc_ros.srv import AddExemplar
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from fspc_ros.cli.console import print_table
from fspc_ros.cli.options import Preset, Topic
from fspc_ros.io.cloud import Scan
from fspc_ros.io.sources import scans
from fspc_ros.ros.client import Client, NodeProcess
from fspc_ros.ros.dds import loopback_environment, use_large_buffers
from fspc_ros.ros.messages import cloud_message, time_message, transform_message
from fspc_ros.simulation.demo import walk

CLOUDS = 60  # Held in memory, so that reading the bag does not compete with the node.
PERIODS = 6
KINDS = 8
IDLE_SECONDS = 5


class Bench(Client):
    """A camera, a teacher, and a listener that notes when each frame's results come."""

    def __init__(self, recording: list[Scan], rate: float) -> None:
        super().__init__("bench")
        self.rate = rate
        self.sent: list[float] = []  # By frame number, on the monotonic clock.
        self.answered: dict[int, float] = {}
        self.reports: list[tuple[float, dict[str, str]]] = []
        self.lessons: list[tuple[float, float]] = []  # When, and seconds to the answer.
        self.done = Event()
        frames = [(scan, _message(scan)) for scan in recording]
        self._frames = cycle(frames + frames[-2:0:-1])
        self._latest = b""
        self._clouds = self.create_publisher(PointCloud2, "points", 5)
        self._odometry = Client("odometry")  # With DDS buffers of its own, as on a robot.
        self._tf = self._odometry.create_publisher(TFMessage, "/tf", 100)
        self.create_subscription(MarkerArray, "fspc/markers", lambda _: None, 10, raw=True)
        self.create_subscription(Detection3DArray, "fspc/detections", self._hear, 10, raw=True)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._note, 10)

    def close(self) -> None:
        self.done.set()
        self._odometry.close()
        super().close()

    @contextmanager
    def running(self, *jobs: Callable[[], None]) -> Iterator[None]:
        """Each job in a thread. Afterwards, the node's last report has counted every cloud."""
        self.done.clear()
        threads = [Thread(target=job, daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        yield
        self.done.set()
        for thread in threads:
            thread.join()
        sleep(2.5)

    def stream(self) -> None:
        start = monotonic() - len(self.sent) / self.rate
        while not self.done.wait(start + (number := len(self.sent)) / self.rate - monotonic()):
            scan, cloud = next(self._frames)
            cloud.header.stamp = time_message(number / self.rate)
            if scan.pose is not None:
                header = Header(stamp=cloud.header.stamp, frame_id="map")
                self._tf.publish(
                    TFMessage(transforms=[transform_message(header, "sensor", scan.pose)])
                )
            self.sent.append(monotonic())
            self._clouds.publish(cloud)

    def teach(self, period: float) -> None:
        service = self.create_client(AddExemplar, "fspc/add_exemplar")
        rng = np.random.default_rng(0)
        while not self.done.wait(period):
            if found := deserialize_message(self._latest, Detection3DArray).detections:
                number = int(found[rng.integers(len(found))].id)
                start = monotonic()
                request = AddExemplar.Request(label=f"kind_{number % KINDS}", object_id=number)
                if service.call(request).success:
                    self.lessons.append((start, monotonic() - start))

    def missed(self) -> int:
        """Clouds that were sent and have not been received."""
        reports = self.wait_for(lambda: self.reports, "diagnostics")
        return len(self.sent) - int(reports[-1][1]["received"])

    def _hear(self, data: bytes) -> None:
        # Detections follow the markers. Their stamp comes straight after CDR's own four bytes.
        seconds, nanoseconds = np.frombuffer(data, "<i4", 2, 4).tolist()
        self.answered[round((seconds + nanoseconds * 1e-9) * self.rate)] = monotonic()
        self._latest = data

    def _note(self, array: DiagnosticArray) -> None:
        self.reports.append(
            (monotonic(), {pair.key: pair.value for pair in array.status[0].values})
        )


def main(
    bag: Annotated[Path | None, typer.Argument(exists=True)] = None,
    topic: Topic = None,
    preset: Preset = "room",
    minutes: Annotated[float, typer.Option(min=0.2)] = 1.0,
    rate: Annotated[float, typer.Option(min=0.5, help="Clouds a second.")] = 30.0,
    threads: Annotated[int, typer.Option(min=1)] = 2,
    teach_every: Annotated[float, typer.Option(min=0.1, help="Seconds between lessons.")] = 3.0,
    large_buffers: Annotated[bool, typer.Option(help="For the camera's DDS too.")] = False,
    domain: Annotated[int, typer.Option(help="A ROS_DOMAIN_ID that nothing else uses.")] = 68,
) -> None:
    os.environ.update(loopback_environment(domain))
    if large_buffers:
        use_large_buffers()
    recording = list(islice(scans(bag, topic) if bag else _simulated(), CLOUDS))
    torch_seconds = _seconds_to_import_torch()
    with TemporaryDirectory() as folder, closing(Bench(recording, rate)) as bench:
        began = monotonic()
        parameters = {"bank": Path(folder, "bank.db"), "preset": preset, "threads": threads}
        with NodeProcess("classify", parameters) as node:
            bench.watched.append(node)
            process = psutil.Process(node.pid)
            with bench.running(bench.stream):
                bench.wait_for(lambda: bench.answered, "the first results", 600)
            first = min(bench.answered.values()) - began
            missed = bench.missed()
            with bench.running(bench.stream, lambda: bench.teach(teach_every)):
                rows = [_period(bench, process, 60 * minutes / PERIODS) for _ in range(PERIODS)]
            lost = bench.missed() - missed
            idle = process.cpu_percent(IDLE_SECONDS)
    print_table(f"\n{recording[0].xyz.size // 3} points at {rate:g} Hz", _COLUMNS, rows)
    _print_stages(bench)
    print(f"Clouds lost in DDS: {lost}")
    print(f"First results after {first:.2f} s; importing torch alone takes {torch_seconds:.2f} s")
    print(f"Idle: {idle:.1f}% of a core")


_COLUMNS = (
    "sent",
    "processed %",
    "in node, ms",
    "end to end, ms: median",
    "95%",
    "99%",
    "lessons",
    "answered in, ms",
    "CPU %",
    "memory, MB",
)


def _period(bench: Bench, process: psutil.Process, seconds: float) -> list[object]:
    """A row of the table. "In node" is from receipt to publication; "end to end" adds DDS."""
    start, first = monotonic(), len(bench.sent)
    cpu = process.cpu_percent(seconds)
    numbers = range(first, len(bench.sent))
    sleep(0.5)  # For the last frames' results.
    if process.status() == psutil.STATUS_ZOMBIE:
        raise SystemExit(f"The node has died, with status {bench.watched[0].poll()}")
    delays = [bench.answered[n] - bench.sent[n] for n in numbers if n in bench.answered]
    reports = [values for time, values in bench.reports if time > start]
    lessons = [duration for time, duration in bench.lessons if time > start]
    row = [
        len(numbers),
        f"{100 * len(delays) / len(numbers):.1f}",
        _median([float(values["latency_ms"]) for values in reports if "latency_ms" in values]),
        *(1000 * np.percentile(delays or [np.nan], [50, 95, 99])).round(1),
        len(lessons),
        _median([1000 * duration for duration in lessons]),
        round(cpu),
        round(process.memory_info().rss / 1e6),
    ]
    print(*row, file=sys.stderr)
    return row


def _print_stages(bench: Bench) -> None:
    reports = [values for _, values in bench.reports if "latency_ms" in values]
    stages = [key for key in reports[-1] if key.endswith("_ms")]
    medians = [_median([float(values[stage]) for values in reports]) for stage in stages]
    print_table("\nMedians of /diagnostics", stages, [medians])


def _median(values: list[float]) -> float:
    return round(float(np.median(values or [np.nan])), 1)


def _message(scan: Scan) -> PointCloud2:
    padding = np.zeros(scan.xyz.shape[:-1], np.float32)
    return cloud_message(Header(frame_id="sensor"), scan.xyz, intensity=padding)


def _simulated() -> list[Scan]:
    return [Scan(each.xyz, pose=each.pose) for each in islice(walk(4 * CLOUDS, width=640), CLOUDS)]


def _seconds_to_import_torch() -> float:
    timed = "import time; t = time.monotonic(); import torch; print(time.monotonic() - t)"
    return float(subprocess.check_output([sys.executable, "-c", timed]))


if __name__ == "__main__":
    typer.run(main)
