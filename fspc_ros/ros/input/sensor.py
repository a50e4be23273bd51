"""The node's input: clouds or depth images, each handed on once it can be placed."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

import numpy as np
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, Imu, PointCloud2

from fspc_ros.config.node import NO_FIXED_FRAME, SensorSettings
from fspc_ros.errors import FspcError
from fspc_ros.io.cloud import Scan
from fspc_ros.io.gravity.check import GravityCheck
from fspc_ros.io.messages.decoder import Decoder
from fspc_ros.io.messages.headers import frame_of, stamp_of
from fspc_ros.io.poses.tf import TransformError
from fspc_ros.ros.input.calibration import Calibration
from fspc_ros.ros.input.locator import Locator
from fspc_ros.ros.input.subscription import MatchedSubscription
from fspc_ros.ros.runtime.lanes import steady_timer
from fspc_ros.ros.runtime.notices import Notices

_MAX_WAITING = 64  # Clouds: bounds the memory that a long tf_timeout can take.
_NO_POINTS = np.empty((0, 3), np.float32)


@dataclass(frozen=True, eq=False)
class Arrival:
    """A message with all that it takes to decode it, which is left to the worker."""

    message: Any
    received: float  # time.monotonic()
    camera_info: CameraInfo | None
    placed: Scan  # All but its points; named after the topic.
    settings: SensorSettings


class Sensor:
    """Its callbacks run in `lane` and never block: a cloud waits for TF in a queue.

    It subscribes only while it is switched on, so that a paused node costs nothing.
    `on_correction` hears, in the worker's thread, that earlier scans were wrong.
    """

    def __init__(
        self,
        node: Node,
        settings: SensorSettings,
        notices: Notices,
        deliver: Callable[[Arrival], None],
        on_correction: Callable[[str], None],
    ) -> None:
        self.lane = lane = MutuallyExclusiveCallbackGroup()
        self.locator = Locator(node, lane, on_transforms=self._release)
        self.received = self.skipped = 0
        self.last_heard = monotonic()
        self.is_on = False
        self._node, self._settings, self._notices, self._deliver = node, settings, notices, deliver
        self._waiting: deque[tuple[Any, float]] = deque()
        self._topic = ""
        kinds = [PointCloud2, Image, CompressedImage]
        self._clouds = MatchedSubscription(node, "", kinds, self._on_cloud, group=lane)
        self._calibration = Calibration(node, lane, notices, on_info=self._release)
        self._decoder = Decoder(lambda text: notices.info(f"Corrected: {text}"))
        self._on_correction = on_correction
        self._check: GravityCheck | None = None
        self._imu = MatchedSubscription(node, "", [Imu], self.locator.imu.add, "best_effort", lane)
        self._changed = node.create_guard_condition(self._resubscribe, lane)
        steady_timer(node, 0.25, self._release, lane)

    def configure(self, settings: SensorSettings) -> None:
        self._settings = settings
        self._changed.trigger()

    def switch(self, on: bool) -> None:
        self.last_heard, self.is_on = monotonic(), on
        self._changed.trigger()

    def scan(self, arrival: Arrival) -> Scan:
        """Decode and check. This is the slow part, for the worker's thread."""
        placed, settings = arrival.placed, arrival.settings
        xyz = self._decoder.points(
            arrival.message, arrival.camera_info, placed.name, settings.depth_unit
        )
        if not settings.check_gravity:
            self._check = None
            return replace(placed, xyz=xyz)
        self._check = self._check or GravityCheck(
            self.locator.tree, self.locator.imu, self._on_correction
        )
        return self._check.correct(replace(placed, xyz=xyz))

    def explain_silence(self) -> str:
        return self._clouds.explain_silence()

    def _resubscribe(self) -> None:
        settings = self._settings
        topic = self._node.resolve_topic_name(settings.topic) if self.is_on else ""
        if topic != self._topic:
            self.skipped += len(self._waiting)
            self._waiting.clear()
            self._topic, self.last_heard = topic, monotonic()
            self._notices.info(f"Listening on {topic}" if topic else "Paused")
        self._clouds.reliability = settings.reliability
        self._calibration.follow(topic, settings.camera_info_topic)
        for subscription, name in ((self._imu, settings.imu_topic), (self._clouds, settings.topic)):
            subscription.topic = name if topic else ""
            subscription.match()

    def _on_cloud(self, message: Any) -> None:
        if not self.is_on:  # The subscription is about to end.
            return
        self.received += 1
        self.locator.follow(frame_of(message), stamp_of(message))
        self.last_heard = monotonic()
        self._waiting.append((message, self.last_heard))
        self._release()

    def _release(self) -> None:
        """Hand on the clouds that are ready, in order, and skip those that have waited too long."""
        while self._waiting and self.is_on:
            message, received = self._waiting[0]
            waited = monotonic() - received
            can_wait = waited < self._settings.tf_timeout and len(self._waiting) <= _MAX_WAITING
            scan = Scan(_NO_POINTS, self._topic, stamp_of(message), frame_of(message))
            try:
                info = None if isinstance(message, PointCloud2) else self._calibration.of(message)
                scan = self.locator.place(scan, self._settings.fixed_frame, can_wait)
                self._deliver(Arrival(message, received, info, scan, self._settings))
            except FspcError as error:
                if can_wait:
                    return
                self._skip(error)
            self._waiting.popleft()

    def _skip(self, error: FspcError) -> None:
        self.skipped += 1
        text = f"Skipping clouds: {error}."
        if isinstance(error, TransformError):
            self.locator.state = str(error)
            text += (
                f" Raise tf_timeout if TF is slow; fixed_frame:={NO_FIXED_FRAME} does without it."
            )
        self._notices.warn(text)
