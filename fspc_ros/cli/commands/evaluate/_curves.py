"""What `fspc evaluate active` and `fspc evaluate transfer` share."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import typer

from fspc_ros.cli.batch import Batch
from fspc_ros.cli.console import print_table
from fspc_ros.cli.inputs.labelled import read_labelled
from fspc_ros.cli.options import given
from fspc_ros.errors import InputError
from fspc_ros.evaluation.curves.domains import Domain
from fspc_ros.evaluation.curves.learners import PointLearner
from fspc_ros.evaluation.curves.learning_curves import OBJECT_SCHEDULE, POINT_SCHEDULE, Schedule
from fspc_ros.evaluation.curves.learning_report import LearningReport
from fspc_ros.fewshot.classifier import FewShotClassifier
from fspc_ros.io.files import FORMATS
from fspc_ros.semantics.dataset import read_dataset


def read_domains(
    batch: Batch,
    paths: Sequence[Path],
    label_field: str | None,
    model: Path | None,
    size: bool,
    device: str,
) -> list[Domain]:
    """One for each path, with their classes numbered alike."""
    scans = [path.is_file() and path.suffix.lower() in FORMATS for path in paths]
    if all(scans):
        dataset = read_dataset(paths, label_field)
        return [Domain.of_points(scan, sorted(dataset.names)) for scan in dataset.rooms]
    if any(scans):
        raise InputError("source and target must both be scans, or both be sets of objects")
    classifier = FewShotClassifier(model, use_size=size, device=device)
    sets = [read_labelled(batch, path, (), "m", None) for path in paths]
    names = sorted({label for _, labels in sets for label in labels})
    return [Domain.of_objects(clouds, labels, names, classifier) for clouds, labels in sets]


def schedule_for(domain: Domain, **choices: int | None) -> Schedule:
    usual = POINT_SCHEDULE if isinstance(domain.learner, PointLearner) else OBJECT_SCHEDULE
    return replace(usual, **given(**choices))


def publish(
    report: LearningReport, title: str, schedule: Schedule, output: Path, as_json: bool
) -> None:
    method = (
        f"From {schedule.start} labels a class, {schedule.batch} more are asked for in each of up "
        f"to {schedule.rounds} rounds. Each seed holds out another half of the data for testing."
    )
    report.page(title, method).save(output)
    if as_json:
        typer.echo(json.dumps(report.as_json()))
    else:
        print_table(f"{title}: accuracy (%)", *report.table())
    typer.echo(f"Wrote {output}", err=True)
