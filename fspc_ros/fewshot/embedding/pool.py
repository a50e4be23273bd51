"""A bounded sample of the unlabelled objects, embedded and clustered with the anchors."""

import threading
from collections.abc import Callable

import numpy as np

from fspc_ros.fewshot.embedding.layout import Layout
from fspc_ros.fewshot.prior import Prior

MAX_SEEN = 384
_OUTGROWN = 1.2  # times as many objects as were mapped


class Pool:
    """Any thread may call. `seen` and `layout` are replaced whole, never changed."""

    def __init__(self, prior: Prior) -> None:
        self.seen = np.empty((0, len(prior.mean)), np.float32)  # features
        self.layout: Layout | None = None
        self._prior = prior
        self._rng = np.random.default_rng(0)
        self._lock = threading.Lock()
        self._begun = self._kept = 0  # refits, by number

    def remember(self, features: np.ndarray) -> None:
        """Once the sample is full, each newcomer evicts one object at random."""
        with self._lock:
            room = MAX_SEEN - len(self.seen)
            seen = np.concatenate([self.seen, features[:room]])
            seen[self._rng.integers(MAX_SEEN, size=len(features[room:]))] = features[room:]
            self.seen = seen

    def refit(self, anchors: Callable[[], np.ndarray]) -> None:
        """Of refits that overlap, the one that began last stands, whichever ends last."""
        with self._lock:
            number = self._begun = self._begun + 1
            features, earlier = np.concatenate([anchors(), self.seen]), self.layout
        if len(features):
            layout = Layout.of(self._prior.project(features), earlier)
            with self._lock:
                if number > self._kept:
                    self.layout, self._kept = layout, number

    def locate(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions and clusters in the kept map, or in a passing one if they have outgrown it."""
        points, layout = self._prior.project(features), self.layout
        if layout is not None and len(points) <= _OUTGROWN * len(layout.points):
            return layout.locate(points)
        layout = Layout.of(points, layout)
        return layout.positions, layout.clusters
