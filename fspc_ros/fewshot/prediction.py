"""What a classifier returns."""

from dataclasses import dataclass

import numpy as np

from fspc_ros.fewshot.head import ClassScores
from fspc_ros.fewshot.labels import UNKNOWN


@dataclass(frozen=True, eq=False)
class Assignment:
    labels: np.ndarray  # (N,) a class, or UNKNOWN
    scores: np.ndarray  # (N,) the chance that the label is right
    familiarity: np.ndarray  # (N,) the chance that the object is of some taught class
    probabilities: np.ndarray  # (N, C) over `classes`, given that it is
    classes: np.ndarray  # (C,)

    @classmethod
    def of(
        cls, scores: ClassScores, classes: np.ndarray, shaped: np.ndarray, reject_unknown: bool
    ) -> "Assignment":
        """An object that is not `shaped` is unknown, whatever its scores."""
        familiarity = scores.familiarity * shaped
        accepted = familiarity if reject_unknown else shaped.astype(np.float64)
        known = accepted >= 0.5
        labels = np.where(known, classes[scores.probabilities.argmax(axis=1)], UNKNOWN)
        chances = np.where(known, accepted * scores.probabilities.max(axis=1), 1 - accepted)
        return cls(labels, chances, familiarity, scores.probabilities, classes)

    @classmethod
    def unknown(cls, count: int) -> "Assignment":
        """With nothing taught."""
        probabilities, classes = np.zeros((count, 0)), np.array([], str)
        return cls(np.full(count, UNKNOWN), np.ones(count), np.zeros(count), probabilities, classes)


@dataclass(frozen=True, eq=False)
class Embedding:
    positions: np.ndarray  # (N, 2)
    clusters: np.ndarray  # (N,) -1 outside any cluster
    labels: np.ndarray  # (N,) as taught, or else as assigned
    taught: np.ndarray  # (N,) True for what the user taught
