"""A sensor's message, of any kind, as points in metres."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fspc_ros.io.cloud import METRES_PER_UNIT
from fspc_ros.io.messages.depth import decode_depth
from fspc_ros.io.messages.pointcloud2 import decode


class Decoder:
    """`on_correction` hears once of what is mended in a CameraInfo."""

    def __init__(self, on_correction: Callable[[str], None]) -> None:
        self._on_correction = on_correction
        self._said: set[str] = set()

    def points(self, message: Any, camera_info: Any, topic: str, unit: str | float) -> np.ndarray:
        """A cloud has no `camera_info`. `unit` is auto, a unit's name, or its length in metres."""
        metres = METRES_PER_UNIT.get(unit) if isinstance(unit, str) else unit
        if camera_info is not None:
            return decode_depth(message, camera_info, topic, metres, lambda t: self._say(topic, t))
        xyz = decode(message)
        return xyz * metres if metres else xyz

    def _say(self, topic: str, correction: str) -> None:
        if topic not in self._said:
            self._said.add(topic)
            self._on_correction(correction)
