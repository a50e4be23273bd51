"""`fspc adapt`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fspc_ros.cli.option_groups import RecognitionOptions
from fspc_ros.errors import InputError


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Bags, scenes or folders from the new domain."),
    ],
    *,
    method: Annotated[
        Literal["auto", "transport", "nearest"],
        typer.Option(help="auto, or for comparison the published transport or nearest neighbours."),
    ] = "auto",
    objects: Annotated[
        bool, typer.Option("--objects", help="Each file is one object, not a scene.")
    ] = False,
    inputs: RecognitionOptions,
) -> None:
    """Adapt the bank to a new sensor or place, from unlabelled data.

    The objects that best match what was taught join the bank as model-labelled exemplars, in place
    of an earlier adaptation's. What you taught stays as it is, and `fspc bank undo` takes it back.
    """

    from fspc_ros.cli.batch import Batch
    from fspc_ros.cli.console import print_table, progress
    from fspc_ros.cli.inputs.recognition import Recognition
    from fspc_ros.cli.inputs.unlabelled import recorded_objects, whole_object
    from fspc_ros.fewshot.bank import Bank
    from fspc_ros.fewshot.clouds import Thing
    from fspc_ros.io.sources import each_once, find_sources

    known = Bank(inputs.bank, must_exist=True)
    if not known.counts():
        raise InputError(f"bank {known.path} has nothing to adapt: teach some objects first")
    sources, recognition = each_once(paths, find_sources), Recognition(inputs)

    def objects_of(source: Path) -> list[Thing]:
        if objects:
            return [whole_object(recognition, source)]
        return [found.views[0] for found in recorded_objects(recognition, source)]

    batch = Batch()
    read = batch.map(objects_of, progress(sources, "Reading") if objects else sources)
    clouds = [cloud for each in read.values() for cloud in each]
    note = f"adapted to {', '.join(path.name for path in paths)}"
    gained = recognition.teacher().adapt(clouds, note, method)
    print_table(
        f"{sum(gained.values())} of {len(clouds)} objects joined {known.path}",
        ["label", "taught", "model-labelled"],
        [(label, count, gained.get(label, 0)) for label, count in known.counts().items()],
    )
    if gained:
        typer.echo("`fspc bank undo` takes this back.")
    batch.finish()
