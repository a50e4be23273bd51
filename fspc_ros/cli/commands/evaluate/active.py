"""`fspc evaluate active`."""

from pathlib import Path
from typing import Annotated, get_args

import typer

from fspc_ros.cli import curve_options, options, scan_options


def command(
    data: Annotated[Path, typer.Argument(exists=True, help=curve_options.DATA)],
    output: options.Output = Path("active.html"),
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
    """Draw the learning curve of every query strategy, on objects or on a scan's points."""
    from fspc_ros.cli.batch import Batch
    from fspc_ros.cli.commands.evaluate._curves import publish, read_domains, schedule_for
    from fspc_ros.cli.console import track
    from fspc_ros.cli.outputs.paths import check_replaceable
    from fspc_ros.config.classifier import Strategy
    from fspc_ros.evaluation.curves.learning_curves import strategy_curves
    from fspc_ros.evaluation.curves.learning_report import LearningReport

    check_replaceable([output], force)
    inputs = Batch()
    (domain,) = read_domains(inputs, [data], label_field, model, size, device)
    schedule = schedule_for(domain, start=start, batch=batch, rounds=rounds)
    strategies = get_args(Strategy)
    curves = (
        curve
        for repeat in range(repeats)
        for curve in strategy_curves(domain, strategies, schedule, seed + repeat)
    )
    report = LearningReport(track(curves, "Learning", repeats * len(strategies)), "random")
    publish(report, f"Active learning on {data.resolve().name}", schedule, output, as_json)
    inputs.finish()
