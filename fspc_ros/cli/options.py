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
Unit = Annotated[Literal["m", "cm", "mm", "ft"], typer.Option(help="Unit of length in files.")]
MinRange = Annotated[
    float | None,
    typer.Option(metavar="M", help="Drop points nearer to the sensor.  [default: the preset's]"),
]
MaxRange = Annotated[
    float | None,
    typer.Option(metavar="M", help="Drop points farther from it.  [default: the preset's]"),
]
VoxelSize = Annotated[
    float | None, typer.Option(metavar="M", help="Edge of a voxel.  [default: the preset's]")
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
