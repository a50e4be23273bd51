"""`fspc label`."""

from pathlib import Path
from typing import Annotated

import typer

from fspc_ros.cli import options
from fspc_ros.cli.option_groups import RecognitionOptions


def command(
    recording: Annotated[Path, typer.Argument(metavar="BAG", help="A bag, or a scene's file.")],
    *,
    restart: Annotated[
        bool, typer.Option("--restart", help="Ask again about what was skipped or answered.")
    ] = False,
    picture: Annotated[
        Path | None, options.output_file(help="Redraw this PNG with each object in its scene.")
    ] = None,
    inputs: RecognitionOptions,
    force: options.Force = False,
) -> None:
    """Name the objects of a recording, the most useful first.

    Each answer is in the bank at once. Stop whenever you like: the same command resumes there.
    """
    from fspc_ros.cli.commands.label.dialogue import Dialogue
    from fspc_ros.cli.commands.label.session import Session
    from fspc_ros.cli.inputs.recognition import Recognition
    from fspc_ros.cli.outputs.paths import check_replaceable
    from fspc_ros.io.files import check_suffix
    from fspc_ros.io.sources import only_source

    if picture:
        check_suffix(picture, (".png",))
    check_replaceable([picture], force)
    source = only_source(recording)
    recognition = Recognition(inputs)
    Dialogue(recognition.teacher(), Session(recognition, source, restart), picture).run()
