"""Options of the commands that draw learning curves."""

from typing import Annotated

import typer

DATA = "A labelled scan, a bank, or a folder with a subfolder of objects a class."

Start = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="First labels a class.  [default: 10 points, 1 object]"),
]
Batch = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Labels a round.  [default: 300 points, 5 objects]"),
]
Rounds = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Queries.  [default: 30 for points, 12 for objects]"),
]
Repeats = Annotated[
    int, typer.Option(min=1, max=1000, metavar="N", help="Seeds, each a new split.")
]
