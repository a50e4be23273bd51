"""`fspc classify`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from fspc_ros.cli import options
from fspc_ros.cli.option_groups import FleetOptions, OutputOptions, RecognitionOptions
from fspc_ros.errors import InputError


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Bags, cloud files or folders of them.")
    ],
    *,
    as_json: options.Json = False,
    output: OutputOptions,
    map: Annotated[
        Path | None, options.output_file(help="Save a bag's map for the node, or as .json.")
    ] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Each cloud is one object.")] = False,
    inputs: RecognitionOptions,
    fleet: FleetOptions,
) -> None:
    """Find and name the objects in bags and cloud files.

    A bag with TF gives its object map. With several inputs, an output such as out.png becomes the
    folder out/, with a file for each.
    """
    from fspc_ros.cli.commands.classify.records import ClassifyJob
    from fspc_ros.cli.console import print_records, progress
    from fspc_ros.cli.fleet.spread import fingerprint, spread
    from fspc_ros.cli.inputs.recognition import Recognition
    from fspc_ros.cli.outputs.paths import OutputFiles
    from fspc_ros.fewshot.bank import Bank
    from fspc_ros.io.sources import each_once, find_sources, is_bag

    if whole and map:
        raise InputError("--map has no use with --whole, which follows no objects")
    sources = each_once(paths, find_sources)
    if map and all(source.is_file() and not is_bag(source) for source in sources):
        raise InputError("--map needs a bag: a cloud file's objects are in --json")
    known = Bank(inputs.bank, must_exist=inputs.bank is not None)
    job = ClassifyJob(Recognition(inputs), OutputFiles(output, sources, known.path, map=map), whole)
    state = (
        job.recognition.options,
        job.outputs,
        whole,
        known.revision(),
        fingerprint(inputs.model),
    )
    records = spread(job, sources, depends_on=state, **vars(fleet))
    records = progress(records, "Clouds", _count_clouds(sources, inputs.topic))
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
    from fspc_ros.cli.console import print_objects

    name = record["source"].removeprefix(f"{Path.cwd()}{os.sep}")
    clouds, frame = record["cloud"] + 1, record["frame_id"]
    if "map" in record:
        print_objects(name, record["map"], frame, "sightings", f" in the map of {clouds} clouds")
    else:
        where = f" in the last of {clouds} clouds (--json shows each)" if clouds > 1 else ""
        print_objects(name, record["objects"], frame, "points", where)
