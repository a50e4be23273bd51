"""The interface of a labelling method, and its training data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fspc_ros.semantics.room import Room
from fspc_ros.semantics.tiles import VoxelPrediction

# Wraps the items of a long loop, given what the loop does: a progress bar, for one.
Progress = Callable[[Sequence[Any], str], Iterable[Any]]


def no_progress(items: Sequence[Any], description: str) -> Iterable[Any]:
    return items


@dataclass(frozen=True, eq=False)
class TrainingTiles:
    """Thinned tiles, z up from the floor, with classes numbered from 0."""

    tiles: list[Room]
    validation: list[Room]
    class_count: int
    progress: Progress


class TileLabeller(Protocol):
    def label(self, tile: Room) -> VoxelPrediction:
        """For a thinned tile, z up from the floor."""


class TrainableLabeller(TileLabeller, Protocol):
    """Built from `LabellerSettings`; then fitted, or restored from its tensors."""

    def fit(self, training: TrainingTiles) -> None: ...

    def tensors(self) -> dict[str, np.ndarray]: ...

    def restore(self, tensors: dict[str, np.ndarray], class_count: int) -> None: ...


def prefixed(prefix: str, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def under(prefix: str, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Undoes `prefixed`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): t for name, t in tensors.items() if name.startswith(start)}
