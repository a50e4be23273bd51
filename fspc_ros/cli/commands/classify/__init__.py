"""`fspc classify`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from fspc_ros.cli import options
from fspc_ros.errors import InputError


def command(
    context: typer.Context,
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Bags, cloud files or folders of them.")
    ],
    bank: options.BankFile = None,
    preset: options.Preset = "room",
    as_json: options.Json = False,
    picture: options.Picture = None,
    labelled: options.Labelled = None,
    map: Annotated[
        Path | None, options.output_file(help="Save a bag's map for the node, or as .json.")
    ] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Each cloud is one object.")] = False,
    topic: options.Topic = None,
    camera_info: options.CameraInfo = None,
    check_gravity: options.CheckGravity = True,
    fixed_frame: options.FixedFrame = None,
    up: options.Up = None,
    unit: options.Unit = "m",
    min_range: options.MinRange = None,
    max_range: options.MaxRange = None,
    voxel_size: options.VoxelSize = None,
    model: options.Model = None,
    device: options.Device = "auto",
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
) -> None:
    """Find and name the objects in bags and cloud files.

    A bag with TF gives its object map. With several inputs, an output such as out.png becomes the
    folder out/, with a file for each.
    """
    from fspc_ros.cli.commands.classify.records import Classifying
    from fspc_ros.cli.console import print_records, track
    from fspc_ros.cli.fleet.spread import spread, stamped
    from fspc_ros.cli.inputs.recognition import Recognition, absolute, segmentation_settings
    from fspc_ros.cli.outputs.objects import Exports, common_root
    from fspc_ros.fewshot.bank import Bank
    from fspc_ros.io.sources import each_once, find_sources

    if whole and map:
        raise InputError("--map has no use with --whole, which follows no objects")
    sources = each_once(inputs, find_sources)
    known = Bank(bank, must_exist=bank is not None)
    settings = segmentation_settings(
        preset, min_range=min_range, max_range=max_range, voxel_size=voxel_size
    )
    recognition = Recognition(
        known.path,
        settings,
        absolute(model),
        device,
        topic,
        fixed_frame,
        up,
        unit,
        camera_info,
        check_gravity,
    )
    exports = Exports(
        absolute(picture), absolute(labelled), absolute(map), common_root(sources), force
    )
    exports.check(sources, known.path)
    work = Classifying(recognition, exports, whole)
    state = (work, known.revision(), stamped(model))
    records = spread(work, sources, jobs, scheduler, state, context.meta.get("threads"))
    records = track(records, "Clouds", _count_clouds(sources, topic))
    shown = records if as_json else _last_of_each_source(records)
    failures = print_records(shown, as_json, _print_objects)
    if not len(known) and failures < len(sources):
        typer.echo(
            "Nothing has been taught yet, so all is unknown. Teach with: "
            "fspc teach LABEL INPUT --object ID",
            err=True,
        )
    if failures:
        raise typer.Exit(1)


def _count_clouds(sources: list[Path], topic: str | None) -> int:
    from fspc_ros.io.sources import count_scans

    total = 0
    for source in sources:
        with suppress(Exception):  # It is reported when its turn comes.
            total += count_scans(source, topic)
    return total


def _last_of_each_source(records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """An error does not hide the cloud before it."""
    held = None
    for record in records:
        if held and ("error" in record or record["source"] != held["source"]):
            yield held
        held = record
    if held:
        yield held


def _print_objects(record: dict[str, Any]) -> None:
    from fspc_ros.cli.console import box_cells, print_table

    objects = record.get("map", record["objects"])
    name = record["source"].removeprefix(f"{Path.cwd()}{os.sep}")
    title = f"{name}: {len(objects)} object{'s' * (len(objects) != 1)}"
    if "map" in record:
        title += f" in the map of {record['cloud'] + 1} clouds"
    elif record["cloud"]:
        title += f" in the last of {record['cloud'] + 1} clouds (--json shows each)"
    if record["frame_id"]:
        title += f", frame {record['frame_id']}"
    count = "sightings" if "map" in record else "points"
    rows = (
        (
            found["id"],
            found["label"],
            f"{found['score']:.2f}",
            *box_cells(found),
            found[count],
        )
        for found in objects
    )
    print_table(title, ("id", "label", "score", "centre (m)", "size (m)", count), rows)
