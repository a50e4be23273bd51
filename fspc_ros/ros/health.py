"""Rates, drops and latency on /diagnostics, and a line in the log whenever nothing shows."""

from collections import deque
from statistics import median
from time import monotonic

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.mapping.view import View
from fspc_ros.ros.notices import Notices
from fspc_ros.ros.sensor import Sensor

_SILENT_SECONDS = 3.0
_BARE_SECONDS = 5.0
_BARE_REPEAT_SECONDS = 120.0  # A bare floor is no fault, so it is mentioned seldom.


class Health:
    """The worker calls `record`; another thread calls `report` about once a second."""

    def __init__(self, node: Node, sensor: Sensor, notices: Notices) -> None:
        self.processed = 0
        self._node, self._sensor, self._notices = node, sensor, notices
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._timings: deque[dict[str, float]] = deque()
        self._reported = (monotonic(), 0, 0)  # When, and the counts received and processed then.
        self._bare_due: float | None = None
        self._bare_said = -_BARE_REPEAT_SECONDS
        self._tf_said = ""

    def record(self, view: View, seconds: dict[str, float], settings: SegmentationSettings) -> None:
        self.processed += 1
        self._timings.append(seconds)
        if view.notice:
            self._notices.info(view.notice)
        now = monotonic()
        if view.visible:
            self._bare_due = None
        elif self._bare_due is None:
            self._bare_due = now + _BARE_SECONDS
        elif now > max(self._bare_due, self._bare_said + _BARE_REPEAT_SECONDS):
            self._bare_said = now
            self._notices.info(_why_no_objects(view, settings))

    def report(self, state: str, facts: dict[str, object]) -> None:
        """`state` is the message unless there is a warning. `facts` are passed on as they are."""
        sensor = self._sensor
        silent = monotonic() - sensor.last_heard
        if sensor.is_on and silent > _SILENT_SECONDS:
            reason = sensor.explain_silence()
            self._notices.warn(f"No clouds for {silent:.0f} s: {reason}")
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


def _why_no_objects(view: View, settings: SegmentationSettings) -> str:
    if view.kept_points:
        cause = f"the {view.kept_points} points in range hold nothing but structure and specks"
        knobs = "min_voxels"
    else:
        cause = f"no point is {settings.min_range} to {settings.max_range} m from the sensor"
        knobs = "those ranges, self_filter"
    return (
        f"No objects: {cause}. Check {knobs}, that the preset {settings.preset} suits the scene, "
        "and that the unit is metres."
    )
