"""Several sweeps of a sparse LiDAR, accumulated into one cloud."""

from collections import deque

import numpy as np

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.geometry.transforms import transform


class Sweeps:
    def __init__(self) -> None:
        self._earlier: deque[tuple[np.ndarray, np.ndarray]] = deque()

    def extend(
        self, points: np.ndarray, pose: np.ndarray, count: int, settings: SegmentationSettings
    ) -> np.ndarray:
        """The cloud (N, 3), followed by `count - 1` earlier ones as seen from its pose."""
        while len(self._earlier) >= count:
            self._earlier.popleft()
        to_sensor = np.linalg.inv(pose)
        earlier = [transform((to_sensor @ at).astype(np.float32), old) for old, at in self._earlier]
        # Crop now: from the next pose, missed returns and the robot's body would be objects.
        with np.errstate(over="ignore", invalid="ignore"):
            ranges = np.linalg.norm(points, axis=1)
        low, high = np.reshape(settings.self_filter, (2, 3))
        on_body = ((low <= points) & (points <= high)).all(axis=1)
        in_range = (settings.min_range < ranges) & (ranges <= settings.max_range)
        self._earlier.append((points[in_range & ~on_body], pose))
        return np.concatenate([points, *earlier])
