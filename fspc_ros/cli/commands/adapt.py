"""`fspc adapt`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fspc_ros.cli import options
from fspc_ros.errors import InputError


def command(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Bags, scenes or folders from the new domain."),
    ],
    bank: options.BankFile = None,
    method: Annotated[
        Literal["auto", "transport", "nearest"],
        typer.Option(help="auto, or for comparison the published transport or nearest neighbours."),
    ] = "auto",
    objects: Annotated[
        bool, typer.Option("--objects", help="Each file is one object, not a scene.")
    ] = False,
    preset: options.Preset = "room",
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
) -> None:
    """Adapt the bank to a new sensor or place, from unlabelled data.

    The objects that best match what was taught join the bank as model-labelled exemplars, in place
    of an earlier adaptation's. What you taught stays as it is, and `fspc bank undo` takes it back.
    """
    import numpy as np

    from fspc_ros.cli.batch import Batch
    from fspc_ros.cli.commands.teach.exemplars import object_in
    from fspc_ros.cli.console import print_table, track
    from fspc_ros.cli.inputs.recognition import Recognition, segmentation_settings
    from fspc_ros.cli.inputs.unlabelled import harvest
    from fspc_ros.fewshot.bank import Bank
    from fspc_ros.io.sources import each_once, find_sources

    known = Bank(bank, must_exist=True)
    if not known.counts():
        raise InputError(f"bank {known.path} has nothing to adapt: teach some objects first")
    sources = each_once(inputs, find_sources)
    settings = segmentation_settings(
        preset, min_range=min_range, max_range=max_range, voxel_size=voxel_size
    )
    recognition = Recognition(
        known.path,
        settings,
        model,
        device,
        topic,
        fixed_frame,
        up,
        unit,
        camera_info,
        check_gravity,
    )

    def objects_of(source: Path) -> list[np.ndarray]:
        if objects:
            return [object_in(recognition, source)]
        return [found.views[0] for found in harvest(recognition, source)]

    batch = Batch()
    read = batch.map(objects_of, track(sources, "Reading") if objects else sources)
    clouds = [cloud for each in read.values() for cloud in each]
    note = f"adapted to {', '.join(path.name for path in inputs)}"
    gained = recognition.teacher().adapt(clouds, note, method)
    print_table(
        f"{sum(gained.values())} of {len(clouds)} objects joined {known.path}",
        ["label", "taught", "model-labelled"],
        [(label, count, gained.get(label, 0)) for label, count in known.counts().items()],
    )
    if gained:
        typer.echo("`fspc bank undo` takes this back.")
    batch.finish()
