"""`fspc parse`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fspc_ros.cli import options, scan_options
from fspc_ros.cli.options import given
from fspc_ros.errors import InputError


def command(
    context: typer.Context,
    scans: scan_options.Scans,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="The labeller to apply, or to write."),
    ] = None,
    bank: options.BankFile = None,
    labelled: options.Labelled = None,
    picture: options.Picture = None,
    report: options.Report = None,
    as_json: options.Json = False,
    up: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="X Y Z", help="Up.  [default: z, or found in a sensor's view]"),
    ] = None,
    unit: options.Unit = "m",
    label_field: scan_options.LabelField = None,
    voxel_size: scan_options.VoxelSize = None,
    train: Annotated[bool, typer.Option("--train", help="Learn --model from the scans.")] = False,
    validate: Annotated[
        list[Path] | None, typer.Option(metavar="SCAN", help="Keep out of training, and score.")
    ] = None,
    method: Annotated[scan_options.Method | None, typer.Option(help="[default: patches]")] = None,
    cluster_labels: Annotated[
        bool, typer.Option("--cluster-labels", help="Learn from clusters, named by majority.")
    ] = False,
    trees: scan_options.Trees = None,
    neighbours: scan_options.Neighbours = None,
    steps: scan_options.Steps = None,
    batch: scan_options.Batch = None,
    weight_decay: scan_options.WeightDecay = None,
    orthogonality: scan_options.Orthogonality = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
) -> None:
    """Give every point of whole scans a class and an instance.

    Without --model: floor, wall, ceiling and the bank's classes. With --train, the scans' labels
    are learned, and may be sparse. With several scans, an output such as out.ply becomes the folder
    out/, with a file for each.
    """
    from fspc_ros.cli.batch import Batch
    from fspc_ros.cli.commands.parse.predict import Parsing
    from fspc_ros.cli.console import print_records
    from fspc_ros.cli.fleet.spread import spread, stamped
    from fspc_ros.cli.inputs.recognition import absolute
    from fspc_ros.cli.outputs.objects import check_not_inputs, common_root
    from fspc_ros.cli.outputs.paths import check_replaceable
    from fspc_ros.cli.outputs.points import ScanOutputs
    from fspc_ros.fewshot.bank import Bank
    from fspc_ros.semantics.dataset import find_rooms
    from fspc_ros.semantics.labeller import PointLabeller

    sources = find_rooms(scans)
    outputs = ScanOutputs(
        absolute(labelled), absolute(picture), absolute(report), common_root(sources)
    )
    outputs.check(sources, force)
    learning = given(method=method, trees=trees, neighbours=neighbours, steps=steps, batch=batch)
    learning |= given(weight_decay=weight_decay, orthogonality=orthogonality)
    labeller = PointLabeller(device=device, seed=seed, **learning, **given(voxel_size=voxel_size))
    if train:
        from fspc_ros.cli.commands.parse.train import learn, read_rooms

        _refuse("with --train", bank=bank, labelled=labelled, picture=picture, up=up, json=as_json)
        if model is None:
            raise InputError("--train needs --model, the file to write")
        check_not_inputs([model], [*sources, *find_rooms(validate or [])], None)
        check_replaceable([model], force)
        inputs = Batch()
        rooms = read_rooms(inputs, sources, validate or [], label_field, unit)
        learn(labeller, rooms, cluster_labels, model, report)
        inputs.finish()
        return
    _refuse("without --train", **learning, validate=validate, cluster_labels=cluster_labels)
    if model:
        _refuse("with --model, which has its own", bank=bank, voxel_size=voxel_size)
        if not model.is_file():
            raise InputError(f"there is no model file at {model}: make one with --train")
    known = Bank(bank, must_exist=bank is not None)
    state = repr(stamped(model) if model else known.revision())
    size = labeller.settings.voxel_size
    work = Parsing(absolute(model), known.path, state, size, device, up, unit, label_field, outputs)
    records = spread(work, sources, jobs, scheduler, work, context.meta.get("threads"))
    if print_records(records, as_json, _print_classes):
        raise typer.Exit(1)
    if not (labelled or picture or report or as_json):
        typer.echo("To keep the labels, add: --labelled out.ply", err=True)


def _refuse(when: str, **values: object) -> None:
    for name, value in values.items():
        if value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} has no use {when}")


def _print_classes(record: dict[str, Any]) -> None:
    from fspc_ros.cli.commands.parse.predict import CLASS_COLUMNS
    from fspc_ros.cli.console import print_table

    title = record["source"]
    if record["up"] != [0, 0, 1]:
        title += ", up " + " ".join(f"{value:.2f}" for value in record["up"])
    if "miou" in record:
        title += f": mIoU {record['miou']:.1f}%, accuracy {record['accuracy']:.1f}%"
    print_table(title, CLASS_COLUMNS, [list(row.values()) for row in record["classes"]])
