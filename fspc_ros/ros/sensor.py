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
from fspc_ros.errors import FspcError, InputError
from fspc_ros.io.cloud import Scan
from fspc_ros.io.depth import camera_info_topic, decode_depth
from fspc_ros.io.headers import frame_of, stamp_of
from fspc_ros.io.pointcloud2 import decode
from fspc_ros.io.tf import TransformError
from fspc_ros.ros.lanes import steady_timer
from fspc_ros.ros.locator import Locator
from fspc_ros.ros.notices import Notices
from fspc_ros.ros.subscription import MatchedSubscription

_MAX_WAITING = 64  # Clouds: bounds the memory that a long tf_timeout can take.
_NO_POINTS = np.empty((0, 3), np.float32)


@dataclass(frozen=True, eq=False)
class Arrival:
    """A message with all that it takes to decode it, which is left to the worker."""

    message: Any
    received: float  # time.monotonic()
    camera_info: CameraInfo | None
    placed: Scan  # All but its points; named after the topic.

    def scan(self) -> Scan:
        if self.camera_info is None:
            return replace(self.placed, xyz=decode(self.message))
        xyz = decode_depth(self.message, self.camera_info, self.placed.name)
        return replace(self.placed, xyz=xyz)


class Sensor:
    """Its callbacks run in `lane` and never block: a cloud waits for TF in a queue.

    It subscribes only while it is switched on, so that a paused node costs nothing.
    """

    def __init__(
        self,
        node: Node,
        settings: SensorSettings,
        notices: Notices,
        deliver: Callable[[Arrival], None],
    ) -> None:
        self.lane = lane = MutuallyExclusiveCallbackGroup()
        self.locator = Locator(node, lane, on_transforms=self._release)
        self.received = self.skipped = 0
        self.last_heard = monotonic()
        self.is_on = False
        self._node, self._settings, self._notices, self._deliver = node, settings, notices, deliver
        self._waiting: deque[tuple[Any, float]] = deque()
        self._camera_info: CameraInfo | None = None
        self._topic = ""
        kinds = [PointCloud2, Image, CompressedImage]
        self._clouds = MatchedSubscription(node, "", kinds, self._on_cloud, group=lane)
        self._info = MatchedSubscription(node, "", [CameraInfo], self._on_info, group=lane)
        self._imu = MatchedSubscription(node, "", [Imu], self.locator.imu.add, "best_effort", lane)
        self._changed = node.create_guard_condition(self._resubscribe, lane)
        steady_timer(node, 0.25, self._release, lane)

    def configure(self, settings: SensorSettings) -> None:
        self._settings = settings
        self._changed.trigger()

    def switch(self, on: bool) -> None:
        self.last_heard, self.is_on = monotonic(), on
        self._changed.trigger()

    def explain_silence(self) -> str:
        return self._clouds.explain_silence()

    def _resubscribe(self) -> None:
        settings = self._settings
        topic = self._node.resolve_topic_name(settings.topic) if self.is_on else ""
        if topic != self._topic:
            self.skipped += len(self._waiting)
            self._waiting.clear()
            self._topic, self._camera_info, self.last_heard = topic, None, monotonic()
            self._notices.info(f"Listening on {topic}" if topic else "Paused")
        self._clouds.reliability = settings.reliability
        for subscription, name in (
            (self._info, settings.camera_info_topic or camera_info_topic(topic)),
            (self._imu, settings.imu_topic),
            (self._clouds, settings.topic),
        ):
            subscription.topic = name if topic else ""
            subscription.match()

    def _on_cloud(self, message: Any) -> None:
        self.received += 1
        self.locator.follow(frame_of(message), stamp_of(message))
        self.last_heard = monotonic()
        self._waiting.append((message, self.last_heard))
        self._release()

    def _on_info(self, message: CameraInfo) -> None:
        self._camera_info = message
        self._release()

    def _release(self) -> None:
        """Hand on the clouds that are ready, in order, and skip those that have waited too long."""
        while self._waiting and self.is_on:
            message, received = self._waiting[0]
            waited = monotonic() - received
            can_wait = waited < self._settings.tf_timeout and len(self._waiting) <= _MAX_WAITING
            scan = Scan(_NO_POINTS, self._topic, stamp_of(message), frame_of(message))
            try:
                scan = self.locator.place(scan, self._settings.fixed_frame, can_wait)
                self._deliver(Arrival(message, received, self._calibration(message), scan))
            except FspcError as error:
                if can_wait:
                    return
                self._skip(error)
            self._waiting.popleft()

    def _calibration(self, message: Any) -> CameraInfo | None:
        if isinstance(message, PointCloud2):
            return None
        if self._camera_info is None:
            raise InputError(
                f"depth images need a CameraInfo, and none has come on {self._info.resolved_topic}."
                " Set camera_info_topic if it is elsewhere"
            )
        return self._camera_info

    def _skip(self, error: FspcError) -> None:
        self.skipped += 1
        text = f"Skipping clouds: {error}."
        if isinstance(error, TransformError):
            self.locator.state = str(error)
            text += (
                f" Raise tf_timeout if TF is slow; fixed_frame:={NO_FIXED_FRAME} does without it."
            )
        self._notices.warn(text)
