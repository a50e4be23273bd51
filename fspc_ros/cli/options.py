"""Options that several commands share. Use them as annotations: `preset: Preset = "room"`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

BankFile = Annotated[
    Path | None,
    typer.Option(
        "--bank",
        metavar="FILE",
        dir_okay=False,
        help="The exemplar bank.  [default: the node's, under $ROS_HOME]",
    ),
]
Preset = Annotated[Literal["room", "tabletop", "lidar"], typer.Option(help="Kind of scene.")]
Model = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", exists=True, dir_okay=False, help="Encoder weights.  [default: shipped]"
    ),
]
Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu or cuda.")]
Topic = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A bag's cloud or depth topic.  [default: its only one]"),
]
FixedFrame = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A bag's z-up TF frame.  [default: map, odom or world]"),
]
Up = Annotated[
    tuple[float, float, float] | None,
    typer.Option(metavar="X Y Z", help="Up in the cloud's frame.  [default: TF, IMU or scene]"),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of every random choice.")]
Jobs = Annotated[
    int, typer.Option(min=1, metavar="N", help="Processes to spread the inputs over, with Dask.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Your Dask cluster, whose workers see the same paths."),
]
