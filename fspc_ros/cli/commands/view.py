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
    fixed_frame: options.FixedFrame = None,
    up: options.Up = None,
    model: options.Model = None,
    device: options.Device = "auto",
) -> None:
    """Show a recording in the browser, and teach its objects by clicking them."""
    from fspc_ros.cli.recognition import Recognition, segmentation_settings
    from fspc_ros.config.mapping import MappingSettings
    from fspc_ros.fewshot.bank import Bank
    from fspc_ros.io.sources import find_sources, is_bag

    # A file is seen once, so its objects can't wait for further frames to confirm them.
    has_bags = any(map(is_bag, find_sources(source)))
    mapping = MappingSettings() if has_bags else MappingSettings(confirm_frames=1)
    segmentation = segmentation_settings(preset)
    choices = Recognition(Bank(bank).path, segmentation, model, device, topic, fixed_frame, up)
    next(choices.scans(source), None)  # a bad input is refused before an address is printed

    from fspc_ros.viewer.playback import Playback
    from fspc_ros.viewer.server import Viewer

    with (
        suppress(KeyboardInterrupt),
        choices.perception() as perception,
        closing(Viewer(perception, port)) as viewer,
    ):
        perception.configure(segmentation, mapping)
        typer.echo(f"Open {viewer.url} to teach the bank {choices.bank}. Ctrl-C ends.")
        Playback(perception, viewer).run(lambda: choices.scans(source))
