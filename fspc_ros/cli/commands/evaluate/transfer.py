"""`fspc evaluate transfer`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from fspc_ros.cli import curve_options, options, scan_options
from fspc_ros.errors import InputError


class Method(str, Enum):
    AUTO = "auto"
    M0 = "M0"
    M1 = "M1"
    M2 = "M2"
    M3 = "M3"
    NEAREST = "nearest"


def command(
    source: Annotated[Path, typer.Argument(exists=True, help=curve_options.DATA)],
    target: Annotated[Path, typer.Argument(exists=True, help="The same, from the new domain.")],
    methods: Annotated[
        list[Method] | None, typer.Option("--method", help="Repeatable.  [default: all]")
    ] = None,
    output: options.Output = Path("transfer.html"),
    start: curve_options.Start = None,
    batch: curve_options.Batch = None,
    rounds: curve_options.Rounds = None,
    repeats: curve_options.Repeats = 3,
    label_field: scan_options.LabelField = None,
    size: options.Size = True,
    model: options.Model = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Draw the learning curve in a new domain of every way to carry labels there.

    M0 starts from scratch, M1 from the source's labels, and M2 adds transported samples. M3 also
    drops stale source samples, and nearest is M2 with nearest neighbours in place of transport.
    """
    from fspc_ros.cli.batch import Batch
    from fspc_ros.cli.commands.evaluate._curves import publish, read_domains, schedule_for
    from fspc_ros.cli.console import track
    from fspc_ros.cli.outputs.paths import check_replaceable
    from fspc_ros.evaluation.curves.learning_curves import transfer_curves
    from fspc_ros.evaluation.curves.learning_report import LearningReport

    if source.samefile(target):
        raise InputError("source and target are the same: `fspc evaluate active` studies one")
    check_replaceable([output], force)
    inputs = Batch()
    old, new = read_domains(inputs, [source, target], label_field, model, size, device)
    schedule = schedule_for(new, start=start, batch=batch, rounds=rounds)
    names = [method.value for method in dict.fromkeys(methods or Method)]
    curves = (
        curve
        for repeat in range(repeats)
        for curve in transfer_curves(old, new, names, schedule, seed + repeat)
    )
    report = LearningReport(track(curves, "Learning", repeats * len(names)), "M0")
    title = f"Transfer from {source.resolve().name} to {target.resolve().name}"
    publish(report, title, schedule, output, as_json)
    inputs.finish()
