"""Using colour where it is present and never needing it: one forest without, and one with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.semantics.methods.forest import Forest
from fspc_ros.semantics.methods.method import prefixed, under

# From features, labels and weights to a fitted scikit-learn forest.
Grow = Callable[[np.ndarray, np.ndarray, np.ndarray], Any]


class Samples(NamedTuple):
    shape: np.ndarray  # (N, F)
    color: np.ndarray | None  # (N, G)
    labels: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class ColorForests:
    plain: Forest
    colored: Forest | None

    @classmethod
    def fit(cls, samples: Sequence[Samples], class_count: int, grow: Grow) -> "ColorForests":
        plain = fit_forest([(s.shape, s.labels, s.weights) for s in samples], class_count, grow)
        colored = [s for s in samples if s.color is not None]
        # A class that was only ever seen without colour must not be lost to scans that have it.
        if _classes(colored) != _classes(samples):
            return cls(plain, None)
        rows = [(np.c_[s.shape, s.color], s.labels, s.weights) for s in colored]
        return cls(plain, fit_forest(rows, class_count, grow))

    def probabilities(self, shape: np.ndarray, color: np.ndarray | None) -> np.ndarray:
        if color is None or self.colored is None:
            return self.plain.probabilities(shape)
        return self.colored.probabilities(np.hstack([shape, color]))

    def tensors(self) -> dict[str, np.ndarray]:
        colored = vars(self.colored) if self.colored else {}
        return prefixed("plain", vars(self.plain)) | prefixed("colored", colored)

    @classmethod
    def restore(cls, tensors: dict[str, np.ndarray], class_count: int) -> "ColorForests":
        plain, colored = Forest(**under("plain", tensors)), under("colored", tensors)
        if plain.shares.shape[1] != class_count:
            raise InputError("the model's trees and its list of classes disagree: train it again")
        return cls(plain, Forest(**colored) if colored else None)


def fit_forest(batches: Sequence[tuple[np.ndarray, ...]], class_count: int, grow: Grow) -> Forest:
    """Each batch holds the three arguments of `grow`."""
    return Forest.of(grow(*map(np.concatenate, zip(*batches, strict=True))), class_count)


def _classes(samples: Sequence[Samples]) -> set[int]:
    return {label for each in samples for label in np.unique(each.labels).tolist()}
