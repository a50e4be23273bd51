"""`fspc view`."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from fspc_ros.cli import options


def command(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A bag, a cloud file or a folder.")
    ],
    bank: options.BankFile = None,
    preset: options.Preset = "room",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Port on localhost; 0 takes any free one.")
    ] = 8080,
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
    """Show a recording in the browser, and teach its objects by clicking them."""
    from fspc_ros.cli.inputs.recognition import Recognition, segmentation_settings
    from fspc_ros.config.mapping import MappingSettings
    from fspc_ros.fewshot.bank import Bank
    from fspc_ros.io.sources import find_sources, is_bag

    sources = find_sources(source)
    # A file is seen once, so its objects can't wait for further frames to confirm them.
    has_bags = any(map(is_bag, sources))
    mapping = MappingSettings() if has_bags else MappingSettings(confirm_frames=1)
    segmentation = segmentation_settings(
        preset, min_range=min_range, max_range=max_range, voxel_size=voxel_size
    )
    choices = Recognition(
        Bank(bank).path,
        segmentation,
        model,
        device,
        topic,
        fixed_frame,
        up,
        unit,
        camera_info,
        check_gravity,
    )
    if len(sources) == 1:  # refuse it here if it's bad, and not on a page with nothing to show
        next(choices.scans(sources[0]), None)

    from fspc_ros.viewer.playback import Playback
    from fspc_ros.viewer.server import Viewer

    with (
        suppress(KeyboardInterrupt),
        choices.perception() as perception,
        closing(Viewer(perception, port)) as viewer,
    ):
        perception.configure(segmentation, mapping)
        perception.warm_up()
        typer.echo(f"Open {viewer.url} to teach the bank {choices.bank}. Ctrl-C ends.")
        Playback(perception, viewer).run(sources, choices.scans)
