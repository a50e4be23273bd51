"""The labelled objects of a bank or of a folder, for experiments."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fspc_ros.cli.batch import Batch
from fspc_ros.cli.console import track
from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.labels import Kind
from fspc_ros.training.class_folder import check_classes, list_objects, read_object


def read_folder(
    batch: Batch,
    folder: Path,
    classes: Sequence[str],
    unit: str,
    up: tuple[float, float, float] | None,
) -> tuple[list[np.ndarray], list[str], list[Path]]:
    """The points, the class and the path of each object that can be read."""
    labels = dict(list_objects(folder, classes))
    clouds = batch.map(lambda path: read_object(path, unit, up), track(labels, "Reading"))
    return list(clouds.values()), [labels[path] for path in clouds], list(clouds)


def read_labelled(
    batch: Batch,
    source: Path,
    classes: Sequence[str],
    unit: str,
    up: tuple[float, float, float] | None,
) -> tuple[list[np.ndarray], list[str]]:
    """Of a bank, only what a user taught: labels that a model gave would be no truth."""
    if source.is_dir():
        return read_folder(batch, source, classes, unit, up)[:2]
    bank = Bank(source, must_exist=True)
    classes = [bank.spelling(name) for name in classes]
    check_classes(classes, bank.counts(), source)
    taught = [
        e for e in bank.exemplars() if e.kind == Kind.TAUGHT and (not classes or e.label in classes)
    ]
    return [bank.points(e.id) for e in taught], [e.label for e in taught]
