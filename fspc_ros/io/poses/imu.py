"""Which way is up, from an IMU."""

import threading
from collections import deque
from typing import Any

import numpy as np

from fspc_ros.geometry.transforms import pose_from
from fspc_ros.io.messages.headers import frame_of, stamp_of
from fspc_ros.io.poses.clock import StreamClock
from fspc_ros.io.poses.tf import TransformError, TransformTree

_WINDOW_SECONDS = 0.25  # Either side of a cloud's stamp: enough to average vibration away.
_MIN_GRAVITY = 0.5  # Some IMUs count in g, and some take gravity out.


class ImuGravity:
    """Recent Imu messages. Any thread may call any method."""

    def __init__(self) -> None:
        self._messages: deque[tuple[float, Any]] = deque(maxlen=2000)
        self._clock = StreamClock(0.0)
        self._lock = threading.Lock()

    def add(self, message: Any) -> None:
        with self._lock:
            self._messages.append((stamp_of(message), message))
            if since_rewind := self._clock.tick(stamp_of(message)):
                while len(self._messages) > len(since_rewind):
                    self._messages.popleft()

    def clear(self) -> None:
        with self._lock:
            self._messages.clear()
            self._clock = StreamClock(0.0)

    def up(self, frame: str, stamp: float, tree: TransformTree) -> np.ndarray | None:
        """The unit vector up in `frame`. None without readings near `stamp`, or TF to the IMU."""
        with self._lock:
            near = [m for time, m in self._messages if abs(time - stamp) <= _WINDOW_SECONDS]
        if not near:
            return None
        nearest = min(near, key=lambda message: abs(stamp_of(message) - stamp))
        up = _from_orientation(nearest) if _has_orientation(nearest) else _from_acceleration(near)
        norm = np.linalg.norm(up)
        if not _MIN_GRAVITY < norm < np.inf:
            return None
        try:
            return tree.lookup(frame, frame_of(nearest), stamp)[:3, :3] @ up / norm
        except TransformError:
            return None


def _has_orientation(message: Any) -> bool:
    """Drivers without one should say so with a covariance of -1, but many leave the default."""
    q = message.orientation
    return message.orientation_covariance[0] != -1 and 0 < abs(q.x) + abs(q.y) + abs(q.z) < 2


def _from_orientation(message: Any) -> np.ndarray:
    q = message.orientation
    return pose_from((0, 0, 0), (q.x, q.y, q.z, q.w))[2, :3]


def _from_acceleration(messages: list[Any]) -> np.ndarray:
    """At rest an accelerometer reads +g upwards (REP 145)."""
    readings = (message.linear_acceleration for message in messages)
    return np.mean([(a.x, a.y, a.z) for a in readings], axis=0)
