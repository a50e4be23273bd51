"""The labelled objects of a bank or of a folder, for experiments."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fspc_ros.cli.console import track
from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.labels import Kind, clean_label
from fspc_ros.training.class_folder import check_classes, list_objects, read_object


def read_labelled(
    source: Path, classes: Sequence[str], unit: str, up: tuple[float, float, float] | None
) -> tuple[list[np.ndarray], list[str]]:
    """Of a bank, only what a user taught: labels that a model gave would be no truth."""

    classes = [clean_label(name) for name in classes]
    if source.is_dir():
        files = list_objects(source, classes)
        clouds = [read_object(path, unit, up) for path, _ in track(files, "Reading")]
        return clouds, [label for _, label in files]
    bank = Bank(source, must_exist=True)
    check_classes(classes, bank.counts(), source)
    taught = [
        e for e in bank.exemplars() if e.kind == Kind.TAUGHT and (not classes or e.label in classes)
    ]
    return [bank.points(e.id) for e in taught], [e.label for e in taught]
