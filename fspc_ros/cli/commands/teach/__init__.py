"""`fspc teach`."""

from pathlib import Path
from typing import Annotated

import typer

from fspc_ros.cli import options
from fspc_ros.cli.option_groups import RecognitionOptions
from fspc_ros.errors import InputError


def command(
    label: Annotated[str, typer.Argument(metavar="LABEL", help="The name of the kind.")],
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Files of one object each, or one scene or bag."),
    ],
    *,
    object_id: Annotated[
        int | None,
        typer.Option("--object", metavar="ID", help="Pick the object with this id in classify."),
    ] = None,
    at: Annotated[
        options.Vector | None, options.vector("Pick the object at this point, in metres.")
    ] = None,
    inputs: RecognitionOptions,
) -> None:
    """Add objects to the bank as examples of LABEL.

    Each file is one object, with z up unless --up says otherwise. To pick an object out of a scene
    or a bag, give --object or --at, and the options that `fspc classify` had.
    """
    from fspc_ros.cli.commands.teach.exemplars import teach_files, teach_pick
    from fspc_ros.cli.inputs.recognition import Recognition
    from fspc_ros.fewshot.bank import Bank, in_place_of
    from fspc_ros.io.sources import find_sources

    known = Bank(inputs.bank)
    label = known.spelling(label)
    sources = [source for path in paths for source in find_sources(path)]
    recognition = Recognition(inputs)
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
