"""The kept map: exemplars and a bounded sample of the objects seen, embedded and clustered."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fspc_ros.fewshot.dbscan import NOISE, dbscan
from fspc_ros.fewshot.tsne import place, tsne
from fspc_ros.fewshot.vectors import nearest

MAX_SEEN = 512
REFIT_PAUSE = 2.0  # seconds between refits, which keeps them to a few percent of a core
_PERPLEXITY = 15.0
_LOWEST_PRIORITY = 19


@dataclass(frozen=True, eq=False)
class Layout:
    """A finished map. New objects are placed in it without moving it."""

    features: np.ndarray  # (N, D)
    positions: np.ndarray  # (N, 2)
    clusters: np.ndarray  # (N,), or NOISE

    @classmethod
    def of(
        cls,
        features: np.ndarray,
        project: Callable[[np.ndarray], np.ndarray],
        former: "Layout | None" = None,
    ) -> "Layout":
        """Embed and cluster. A former layout lends its arrangement, so that the map stays put."""
        points = project(features)
        # A map that has more than doubled is better laid out afresh.
        if former is not None and 2 * len(former.features) >= len(features) > 0:
            positions = tsne(points, _PERPLEXITY, former.locate(features, project)[0])
        else:
            positions = tsne(points, _PERPLEXITY)
        return cls(features, positions, dbscan(positions, min_count=4, reach=1.5))

    def locate(
        self, features: np.ndarray, project: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions (N, 2) and clusters (N,) of any objects."""
        if len(self.features) == 0:
            return np.zeros((len(features), 2), np.float32), np.full(len(features), NOISE)
        points, mapped = project(features), project(self.features)
        closest, squares = (column[:, 0] for column in nearest(points, mapped, 1))
        positions = place(points, mapped, self.positions)
        on_map = squares < 1e-5
        positions[on_map] = self.positions[closest[on_map]]
        return positions, self.clusters[closest]


class Sample:
    """At most `MAX_SEEN` of the objects seen. Once it is full, a newcomer evicts one at random."""

    def __init__(self) -> None:
        self._rows: list[np.ndarray] = []
        self._rng = np.random.default_rng(0)
        self._lock = threading.Lock()

    def add(self, features: np.ndarray) -> None:
        with self._lock:
            for row in features:
                if len(self._rows) < MAX_SEEN:
                    self._rows.append(row.copy())
                else:
                    self._rows[self._rng.integers(MAX_SEEN)] = row.copy()

    def features(self, dimension: int) -> np.ndarray:
        with self._lock:
            return np.array(self._rows, np.float32).reshape(-1, dimension)


class Background:
    """Runs a job soon after each request, on a thread that yields to the frame loop."""

    def __init__(self, job: Callable[[], None]) -> None:
        self._job = job
        self._lock = threading.Lock()
        self._wanted = False
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def request(self) -> None:
        with self._lock:
            self._wanted = True
            if not self._closed.is_set() and not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, name="fspc-refit", daemon=True)
                self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if thread := self._thread:
            thread.join()

    def _run(self) -> None:
        if os.name == "posix" and os.uname().sysname == "Linux":  # where a thread has its own nice
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _LOWEST_PRIORITY)
        while not self._closed.wait(REFIT_PAUSE):
            with self._lock:
                if not self._wanted:
                    self._thread = None
                    return
                self._wanted = False
            self._job()
