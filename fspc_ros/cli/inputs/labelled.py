"""Labelled data to train or evaluate on: objects of a bank or a folder, and whole scans."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fspc_ros.cli.batch import Batch
from fspc_ros.cli.console import progress
from fspc_ros.cli.options import Vector
from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.labels import Kind
from fspc_ros.semantics.dataset import Dataset, find_rooms, join_rooms, read_room
from fspc_ros.training.class_folder import check_classes, list_objects, read_object


def read_folder(
    batch: Batch, folder: Path, classes: Sequence[str], unit: str, up: Vector | None
) -> tuple[list[np.ndarray], list[str], list[Path]]:
    """The points, the class and the path of each object that can be read."""
    labels = dict(list_objects(folder, classes))
    clouds = batch.map(lambda path: read_object(path, unit, up), progress(labels, "Reading"))
    return list(clouds.values()), [labels[path] for path in clouds], list(clouds)


def read_objects(
    batch: Batch, source: Path, classes: Sequence[str], unit: str, up: Vector | None
) -> tuple[list[np.ndarray], list[str]]:
    """Of a bank, only what a user taught: a model's labels are not ground truth."""
    if source.is_dir():
        return read_folder(batch, source, classes, unit, up)[:2]
    bank = Bank(source, must_exist=True)
    classes = [bank.spelling(name) for name in classes]
    check_classes(classes, bank.counts(), source)
    taught = [
        e for e in bank.exemplars() if e.kind == Kind.TAUGHT and (not classes or e.label in classes)
    ]
    return [bank.points(e.id) for e in taught], [e.label for e in taught]


def read_rooms(
    batch: Batch, paths: Sequence[Path], label_field: str | None, unit: str
) -> tuple[Dataset, list[Path]]:
    """The rooms in or below `paths` that can be read, and the path of each."""
    read = batch.map(lambda path: read_room(path, label_field, unit), find_rooms(paths))
    return join_rooms(list(read.values())), list(read)
