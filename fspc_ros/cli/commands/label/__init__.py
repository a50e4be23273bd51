"""`fspc label`."""

from pathlib import Path
from typing import Annotated

import typer

from fspc_ros.cli import options


def command(
    recording: Annotated[Path, typer.Argument(metavar="BAG", help="A bag, or a scene's file.")],
    bank: options.BankFile = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Ask again about what was skipped or answered.")
    ] = False,
    picture: Annotated[
        Path | None, options.output_file(help="Redraw this PNG with each object in its scene.")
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
    force: options.Force = False,
) -> None:
    """Name the objects of a recording, the most useful first.

    Each answer is in the bank at once. Stop whenever you like: the same command resumes there.
    """
    from fspc_ros.cli.commands.label.dialogue import Interview
    from fspc_ros.cli.commands.label.session import Questionnaire
    from fspc_ros.cli.inputs.recognition import Recognition, segmentation_settings
    from fspc_ros.cli.outputs.paths import check_replaceable
    from fspc_ros.fewshot.bank import Bank
    from fspc_ros.io.files import check_suffix
    from fspc_ros.io.sources import only_source

    if picture:
        check_suffix(picture, (".png",))
    check_replaceable([picture], force)
    source = only_source(recording)
    settings = segmentation_settings(
        preset, min_range=min_range, max_range=max_range, voxel_size=voxel_size
    )
    path = Bank(bank).path
    recognition = Recognition(
        path, settings, model, device, topic, fixed_frame, up, unit, camera_info, check_gravity
    )
    Interview(recognition.teacher(), Questionnaire(recognition, source, restart), picture).run()
