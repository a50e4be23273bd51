"""The default head: kernel ridge regression in a space whitened within classes."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fspc_ros.fewshot.support import Support
from fspc_ros.fewshot.vectors import group_means, sigmoid, softmax, unit

MAX_ANCHORS = 384


@dataclass(frozen=True, eq=False)
class Prior:
    """What an encoder's features are like, before anything is taught."""

    mean: np.ndarray | float = 0.0
    familiar: float = 0.5

    @classmethod
    def of(cls, features: np.ndarray, classes: np.ndarray) -> "Prior":
        return cls(features.mean(axis=0)) if len(features) else cls()


class Head(Protocol):
    def probabilities(self, features: np.ndarray) -> np.ndarray: ...


class KernelHead:
    def __init__(self, support: Support, prior: Prior) -> None:
        self.prior = prior
        self.anchors = support.condensed(MAX_ANCHORS)
        self._points = self.project(self.anchors.features)
        gram = np.exp(2 * (self._points @ self._points.T - 1)) + np.diag(0.1 / self.anchors.weights)
        targets = np.eye(support.class_count)[self.anchors.classes]
        self._weights = np.linalg.solve(gram, targets).astype(np.float32)

    def project(self, features: np.ndarray) -> np.ndarray:
        return unit(features - self.prior.mean)

    def judge(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cosines = self.project(features) @ self._points.T
        probabilities = softmax(8 * np.exp(2 * (cosines - 1)) @ self._weights)
        return probabilities, sigmoid(10 * (cosines.max(axis=1) - self.prior.familiar))
