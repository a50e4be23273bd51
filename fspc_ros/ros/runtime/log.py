"""A log that throttles each warning separately, and knows which ones still hold."""

import re
from threading import Lock
from time import monotonic
from typing import NamedTuple

from rclpy.node import Node

_REPEAT_SECONDS = 10.0
_CURRENT_SECONDS = 2.0  # A warning holds for this long after it last occurred.
_MAX_KINDS = 10  # Of warning in one period.


class _Warning(NamedTuple):
    text: str
    logged: float
    latest: float


class ThrottledLog:
    """Any thread may call. Warnings that differ only in their numbers count as one."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._warnings: dict[str, _Warning] = {}
        self._lock = Lock()

    def warn(self, text: str) -> None:
        now, kind = monotonic(), re.sub(r"\d+", "", text)
        with self._lock:
            self._warnings = recent = {
                key: each
                for key, each in self._warnings.items()
                if now < each.logged + _REPEAT_SECONDS
            }
            if kind in recent:
                recent[kind] = recent[kind]._replace(text=text, latest=now)
            elif len(recent) < _MAX_KINDS:
                recent[kind] = _Warning(text, now, now)
                self._logger.warning(text)

    def info(self, text: str) -> None:
        self._logger.info(text)

    def current(self) -> list[str]:
        """The warnings that still hold."""
        since = monotonic() - _CURRENT_SECONDS
        with self._lock:
            return [each.text for each in self._warnings.values() if each.latest > since]
