"""The kept map: the anchors and a bounded sample of the objects seen, embedded and clustered."""

import threading

import numpy as np

from fspc_ros.fewshot.layout import Layout
from fspc_ros.fewshot.prior import Prior

MAX_SEEN = 384
_OUTGROWN = 1.2  # times as many objects as were mapped


class Atlas:
    """Any thread may call. `seen` and `layout` are replaced whole, never changed."""

    def __init__(self, prior: Prior) -> None:
        self.seen = np.empty((0, len(prior.mean)), np.float32)  # features
        self.layout: Layout | None = None
        self._prior = prior
        self._rng = np.random.default_rng(0)
        self._lock = threading.Lock()

    def remember(self, features: np.ndarray) -> None:
        """Once the sample is full, each newcomer evicts one object at random."""
        with self._lock:
            room = MAX_SEEN - len(self.seen)
            seen = np.concatenate([self.seen, features[:room]])
            seen[self._rng.integers(MAX_SEEN, size=len(features[room:]))] = features[room:]
            self.seen = seen

    def refit(self, anchors: np.ndarray) -> None:
        features = np.concatenate([anchors, self.seen])
        if len(features):
            self.layout = Layout.of(self._prior.project(features), self.layout)

    def locate(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions and clusters in the kept map, or in a passing one if they have outgrown it."""
        points, layout = self._prior.project(features), self.layout
        if layout is not None and len(points) <= _OUTGROWN * len(layout.points):
            return layout.locate(points)
        layout = Layout.of(points, layout)
        return layout.positions, layout.clusters
