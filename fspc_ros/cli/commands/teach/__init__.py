"""`fspc teach`."""

from pathlib import Path
from typing import Annotated

import typer

from fspc_ros.cli import options
from fspc_ros.errors import InputError


def command(
    label: Annotated[str, typer.Argument(metavar="LABEL", help="The name of the kind.")],
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Files of one object each, or one scene or bag."),
    ],
    bank: options.BankFile = None,
    object_id: Annotated[
        int | None,
        typer.Option("--object", metavar="ID", help="Pick the object with this id in classify."),
    ] = None,
    at: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="X Y Z", help="Pick the object at this point, in metres."),
    ] = None,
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
    """Add objects to the bank as examples of LABEL.

    Each file is one object, with z up unless --up says otherwise. To pick an object out of a scene
    or a bag, give --object or --at, and the options that `fspc classify` had.
    """
    from fspc_ros.cli.commands.teach.exemplars import teach_files, teach_pick
    from fspc_ros.cli.inputs.recognition import Recognition, segmentation_settings
    from fspc_ros.fewshot.bank import Bank, in_place_of
    from fspc_ros.io.sources import find_sources

    known = Bank(bank)
    label = known.spelling(label)
    sources = [source for path in inputs for source in find_sources(path)]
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
    before = {each.id: each.label for each in known.exemplars()}
    if object_id is None and at is None:
        taught = teach_files(recognition, label, sources)
    elif len(sources) > 1 or (object_id is not None and at is not None):
        raise InputError("picking takes one scene or bag, and one of --object and --at")
    else:
        taught = [teach_pick(recognition, label, sources[0], object_id, at)]
    for name, box in taught:
        typer.echo(f"{name}: {' x '.join(f'{length:.2f}' for length in box.size)} m")
    ids = [each.id for each in known.exemplars() if each.label == label]
    corrected = sorted({before.get(number, label) for number in ids} - {label})
    typer.echo(
        f"Taught '{label}'{in_place_of(corrected)}: {len(set(ids) - before.keys())} new of its "
        f"{known.counts()[label]} exemplars in {known.path}"
    )
