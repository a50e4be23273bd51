"""Scoring a point labeller on rooms that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np

from fspc_ros.config.semantics import ClusterSettings
from fspc_ros.errors import InputError
from fspc_ros.evaluation.confusion import Confusion
from fspc_ros.semantics.clustering import cluster_labels
from fspc_ros.semantics.dataset import Dataset, renumbered
from fspc_ros.semantics.labeller import Parsed, PointLabeller
from fspc_ros.semantics.methods.method import Progress, no_progress
from fspc_ros.semantics.room import UNLABELLED, Room

HELD_OUT_EVERY = 3
SWEPT = {"neighbours": (10, 30, 100, 300), "trees": (3, 10, 30, 100)}


@dataclass(frozen=True, eq=False)
class Trial:
    title: str
    labeller: PointLabeller
    confusion: Confusion
    seconds: tuple[float, float]  # to train, and to label the test rooms


Sweeps = dict[str, dict[int, Trial]]  # by setting, then by its value


def split_by_room(dataset: Dataset) -> tuple[Dataset, Dataset]:
    """Rooms to train on, and every third room by name to test on."""
    labelled = (room for room in dataset.rooms if (room.labels >= 0).any())
    rooms = sorted(labelled, key=lambda room: room.name)
    if len(rooms) < 2:
        raise InputError(f"a split by room needs two labelled rooms, and there are {len(rooms)}")
    training = [room for index, room in enumerate(rooms) if index % HELD_OUT_EVERY]
    return replace(dataset, rooms=training), replace(dataset, rooms=rooms[::HELD_OUT_EVERY])


def run_trial(
    title: str,
    labeller: PointLabeller,
    training: Dataset,
    test: Dataset,
    progress: Progress = no_progress,
) -> Trial:
    start = perf_counter()
    labeller.fit_dataset(training, test.rooms, progress)
    trained = perf_counter()
    predicted = [labeller.predict(room.xyz, room.colors) for room in test.rooms]
    finished = perf_counter()
    confusion = confusion_of(test.rooms, predicted, training.names | test.names)
    return Trial(title, labeller, confusion, (trained - start, finished - trained))


def sweep_forest(
    settings: dict[str, Any], training: Dataset, test: Dataset, progress: Progress = no_progress
) -> Sweeps:
    """Each of `SWEPT` in turn, with the other as `settings` has it."""

    def trial(setting: str, count: int) -> Trial:
        changed: dict[str, Any] = settings | {setting: count}
        labeller = PointLabeller("forest", **changed)
        return run_trial(f"forest, {count} {setting}", labeller, training, test, progress)

    return {name: {count: trial(name, count) for count in SWEPT[name]} for name in SWEPT}


def confusion_by_name(truth: np.ndarray, names: dict[int, str], parsed: Parsed) -> Confusion | None:
    """For labels that are numbered in their own way. None if the labeller knows none of them."""
    numbers = {name: number for number, name in parsed.names.items()}
    if not numbers.keys() & set(names.values()):
        return None
    for name in names.values():
        numbers.setdefault(name, max(numbers.values()) + 1)
    truth = renumbered(truth, {number: numbers[name] for number, name in names.items()})
    return _confusion(truth, parsed.labels, {number: name for name, number in numbers.items()})


def confusion_of(
    rooms: Sequence[Room], predicted: Sequence[np.ndarray], names: dict[int, str]
) -> Confusion:
    """Over the labelled, finite points of all rooms together."""
    truth = np.concatenate([room.labels for room in rooms])
    return _confusion(truth, np.concatenate(predicted), names)


def _confusion(truth: np.ndarray, given: np.ndarray, names: dict[int, str]) -> Confusion:
    known = (truth >= 0) & (given >= 0)
    confusion = Confusion.of(truth[known], given[known])
    classes = [names.get(number, str(number)) for number in confusion.classes.tolist()]
    return replace(confusion, classes=np.array(classes))


def with_cluster_labels(dataset: Dataset, seed: int, progress: Progress = no_progress) -> Dataset:
    """As if each room's clusters had been named, and not its points."""
    # With normals, as they are what a forest on single points can learn to tell apart.
    settings = ClusterSettings(geometry=True, criterion="homogeneity", seed=seed)
    rooms = [
        replace(room, labels=cluster_labels(room, settings))
        for room in progress(dataset.rooms, "Clustering")
        if (room.labels >= 0).any()
    ]
    return replace(dataset, rooms=rooms)


def with_sparse_labels(dataset: Dataset, count: int, seed: int) -> Dataset:
    """Only `count` random points of each room keep their label."""
    rng, rooms = np.random.default_rng(seed), []
    for room in dataset.rooms:
        kept = rng.permutation(np.flatnonzero(room.labels >= 0))[:count]
        labels = np.full_like(room.labels, UNLABELLED)
        labels[kept] = room.labels[kept]
        rooms.append(replace(room, labels=labels))
    return replace(dataset, rooms=rooms)
