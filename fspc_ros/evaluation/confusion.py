"""The confusion matrix, and its scores in percent."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[i, j]` objects of class i were given class j."""

    classes: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, truth: ArrayLike, predicted: ArrayLike) -> "Confusion":
        classes, codes = np.unique(np.array([truth, predicted]), return_inverse=True)
        true, given = codes.reshape(2, -1)
        counts = np.bincount(true * len(classes) + given, minlength=len(classes) ** 2)
        return cls(classes, counts.reshape(len(classes), len(classes)))

    @property
    def support(self) -> np.ndarray:
        """How many objects each class truly has."""
        return self.counts.sum(axis=1)

    @property
    def precision(self) -> np.ndarray:
        """Per class; 0 for one that was never predicted."""
        return self._percent_correct(self.counts.sum(axis=0))

    @property
    def recall(self) -> np.ndarray:
        return self._percent_correct(self.support)

    @property
    def f1(self) -> np.ndarray:
        return 2 * self._percent_correct(self.counts.sum(axis=0) + self.support)

    @property
    def iou(self) -> np.ndarray:
        return self._percent_correct(
            self.counts.sum(axis=0) + self.support - self.counts.diagonal()
        )

    @property
    def mean_iou(self) -> float:
        return self.mean(self.iou)

    @property
    def accuracy(self) -> float:
        return float(100 * self.counts.trace() / self.counts.sum())

    def mean(self, per_class: np.ndarray) -> float:
        """The plain mean over the classes that truly occur."""
        return float(per_class[self.support > 0].mean())

    def _percent_correct(self, totals: np.ndarray) -> np.ndarray:
        return 100 * self.counts.diagonal() / np.maximum(totals, 1)
