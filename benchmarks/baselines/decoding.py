"""Messages to points, in plain NumPy."""

from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured


def decode(message: Any) -> np.ndarray:
    """Through a structured array, as in sensor_msgs_py, to the contiguous array that ours gives."""
    layout = [(field.name, "<f4") for field in message.fields]
    records = np.frombuffer(message.data, layout)
    return np.ascontiguousarray(structured_to_unstructured(records[["x", "y", "z"]]))


def unproject(rays: np.ndarray, depth: np.ndarray) -> np.ndarray:
    return rays * np.where(depth > 0, depth * np.float32(0.001), np.float32("nan"))[..., None]
