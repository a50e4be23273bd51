"""What the labeller asks of a classifier, and what it gives one to learn from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fspc_ros.semantics.room import Room
from fspc_ros.semantics.tiles import Verdict

# Wraps the items of a long loop, given what the loop does: a progress bar, for one.
Track = Callable[[Sequence[Any], str], Iterable[Any]]


def untracked(items: Sequence[Any], description: str) -> Iterable[Any]:
    return items


@dataclass(frozen=True, eq=False)
class Syllabus:
    """Thinned tiles, z up from the floor, with classes numbered from 0."""

    tiles: list[Room]
    validation: list[Room]
    class_count: int
    track: Track


class Labelling(Protocol):
    def label(self, tile: Room) -> Verdict:
        """For a thinned tile, z up from the floor."""


class Learner(Labelling, Protocol):
    """Built from `LabellerSettings`; then fitted, or restored from its tensors."""

    def fit(self, syllabus: Syllabus) -> None: ...

    def tensors(self) -> dict[str, np.ndarray]: ...

    def restore(self, tensors: dict[str, np.ndarray], class_count: int) -> None: ...


def prefixed(prefix: str, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def under(prefix: str, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Undoes `prefixed`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): t for name, t in tensors.items() if name.startswith(start)}
