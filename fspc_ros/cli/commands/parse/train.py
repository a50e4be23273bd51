"""What `fspc parse --train` does."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fspc_ros.cli.batch import Batch
from fspc_ros.cli.console import print_table, progress
from fspc_ros.cli.inputs.labelled import read_rooms
from fspc_ros.cli.option_groups import ScanOptions
from fspc_ros.errors import InputError
from fspc_ros.evaluation.points.labelling import confusion_of, with_cluster_labels
from fspc_ros.evaluation.points.labelling_report import add_confusion, add_learning
from fspc_ros.evaluation.report.page import Report
from fspc_ros.semantics.dataset import LABEL_FIELDS, Dataset
from fspc_ros.semantics.labeller import PointLabeller


def train_labeller(
    labeller: PointLabeller,
    sources: Sequence[Path],
    held_out: Sequence[Path],
    inputs: ScanOptions,
    from_clusters: bool,
    model: Path,
    report_path: Path | None,
) -> None:
    batch = Batch()
    training, validation = _read(batch, sources, held_out, inputs)
    if from_clusters:
        training = with_cluster_labels(training, labeller.settings.seed, progress)
    labeller.fit_dataset(training, validation.rooms, progress).save(model)
    labels = np.concatenate([room.labels for room in training.rooms])
    rows = [(n, name, np.count_nonzero(labels == n)) for n, name in labeller.names.items()]
    title = f"{model}: {labeller.settings.method}, trained on {len(training.rooms)} room(s)"
    columns = ("label", "name", "labelled points")
    print_table(title, columns, rows)
    report = Report(title)
    report.table(columns, rows)
    add_learning(report, labeller)
    if validation.rooms:
        predicted = [labeller.predict(room.xyz, room.colors) for room in validation.rooms]
        confusion = confusion_of(validation.rooms, predicted, validation.names)
        print(f"Validation: mIoU {confusion.mean_iou:.1f}%, accuracy {confusion.accuracy:.1f}%")
        report.heading("Validation")
        add_confusion(report, confusion)
    if report_path:
        report.save(report_path)
    batch.finish()


def _read(
    batch: Batch, training: Sequence[Path], held_out: Sequence[Path], inputs: ScanOptions
) -> tuple[Dataset, Dataset]:
    """Both with the same class numbers. A validation room is left out of training."""
    sources = [path for path in training if path not in held_out]
    dataset, paths = read_rooms(batch, [*sources, *held_out], inputs.label_field, inputs.unit)
    sources = [path for path in paths if path not in held_out]
    if not any((room.labels >= 0).any() for room in dataset.rooms[: len(sources)]):
        raise InputError(
            f"no room to train on has labels. They are read from a field named "
            f"{', '.join(LABEL_FIELDS)}, or from --label-field"
        )
    rooms = dataset.rooms
    labelled = [room for room in rooms[len(sources) :] if (room.labels >= 0).any()]
    if held_out and not labelled:
        raise InputError("no room to validate on has labels")
    return replace(dataset, rooms=rooms[: len(sources)]), replace(dataset, rooms=labelled)
