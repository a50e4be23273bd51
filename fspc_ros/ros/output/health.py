"""Rates, drops and latency on /diagnostics, and a line in the log whenever nothing shows."""

import math
from collections import deque
from statistics import median
from time import monotonic

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.mapping.emptiness import why_empty
from fspc_ros.mapping.snapshot import Snapshot
from fspc_ros.ros.input.sensor import Sensor
from fspc_ros.ros.runtime.notices import Notices

_SILENT_SECONDS = 3.0
_BARE_SECONDS = 3.0
_BARE_REPEAT_SECONDS = 60.0  # A bare floor is no fault, so it is mentioned seldom.


class Health:
    """The worker calls `record`; another thread calls `report` about once a second."""

    def __init__(self, node: Node, sensor: Sensor, notices: Notices) -> None:
        self.processed = 0
        self._node, self._sensor, self._notices = node, sensor, notices
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._timings: deque[dict[str, float]] = deque()
        self._reported = (monotonic(), 0, 0)  # When, and the counts received and processed then.
        # Since when nothing is seen, and the latest frame with its settings.
        self._bare: tuple[float, Snapshot, SegmentationSettings] | None = None
        self._bare_said = -math.inf
        self._tf_said = ""

    def record(
        self, view: Snapshot, seconds: dict[str, float], settings: SegmentationSettings
    ) -> None:
        self.processed += 1
        self._timings.append(seconds)
        if view.notice:
            self._notices.info(view.notice)
        if view.visible:
            self._bare = None
        else:
            since = self._bare[0] if self._bare else monotonic()
            self._bare = since, view, settings

    def report(self, state: str, facts: dict[str, object]) -> None:
        """`state` is the message unless there is a warning. `facts` are passed on as they are."""
        sensor = self._sensor
        self._explain_absence()
        warnings = self._notices.current()
        if self._timings and not warnings and sensor.locator.state != self._tf_said:
            self._tf_said = sensor.locator.state
            self._notices.info(f"TF: {self._tf_said}")
        values = self._rates() | facts | self._latencies() | {"tf": sensor.locator.state}
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: recognition",
            message=" ".join(warnings) or state,
            hardware_id=str(facts["device"]),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)

    def _explain_absence(self) -> None:
        now, sensor, bare = monotonic(), self._sensor, self._bare
        if sensor.is_on and (silent := now - sensor.last_heard) > _SILENT_SECONDS:
            self._notices.warn(f"No clouds for {silent:.0f} s: {sensor.explain_silence()}")
        if bare and now > max(bare[0] + _BARE_SECONDS, self._bare_said + _BARE_REPEAT_SECONDS):
            self._bare, self._bare_said = None, now
            self._notices.info(_why_no_objects(*bare[1:]))

    def _rates(self) -> dict[str, object]:
        then, was_received, was_processed = self._reported
        now, received, processed = self._reported = (
            monotonic(),
            self._sensor.received,
            self.processed,
        )
        return {
            "received": received,
            "processed": processed,
            "received_hz": round((received - was_received) / (now - then), 1),
            "processed_hz": round((processed - was_processed) / (now - then), 1),
        }

    def _latencies(self) -> dict[str, object]:
        """Medians over the frames since the last report, and the slowest of them."""
        frames = [self._timings.popleft() for _ in range(len(self._timings))]
        if not frames:
            return {}
        seconds = {stage: median(frame.get(stage, 0.0) for frame in frames) for stage in frames[-1]}
        seconds["latency_max"] = max(frame["latency"] for frame in frames)
        return {f"{stage}_ms": round(1000 * value, 1) for stage, value in seconds.items()}


def _why_no_objects(view: Snapshot, settings: SegmentationSettings) -> str:
    assert view.scan is not None
    return (
        f"No objects: {why_empty(view.scan.xyz, view.kept_points, settings)}. Check preset, "
        "min_range, max_range, min_voxels, self_filter, and that the unit is metres or depth_unit."
    )
