"""Options that several commands share. Use them as annotations: `preset: Preset = "room"`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def given(**values: Any) -> dict[str, Any]:
    """Those that the user set; the settings classes hold the defaults."""
    return {name: value for name, value in values.items() if value is not None}


def output_file(*names: str, help: str, **more: Any) -> Any:
    return typer.Option(*names, metavar="FILE", dir_okay=False, help=help, **more)


def _html(path: Path | None) -> Path | None:
    if path:
        from fspc_ros.io.files import check_suffix

        check_suffix(path, (".html",))
    return path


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
CameraInfo = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A depth topic's CameraInfo.  [default: the one that fits]"),
]
CheckGravity = Annotated[
    bool, typer.Option(help="Correct a bag's tilted fixed frame, and axes that are not TF's.")
]
FixedFrame = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A bag's z-up TF frame.  [default: map, odom or world]"),
]
Up = Annotated[
    tuple[float, float, float] | None,
    typer.Option(metavar="X Y Z", help="Up in the cloud's frame.  [default: TF, IMU or scene]"),
]
ObjectUp = Annotated[
    tuple[float, float, float] | None,
    typer.Option(metavar="X Y Z", help="Up in a folder's files.  [default: z, or y in GLB]"),
]
Size = Annotated[
    bool, typer.Option(help="Use objects' metric size. Turn it off for CAD of arbitrary scale.")
]
Unit = Annotated[
    Literal["m", "cm", "mm", "ft"], typer.Option(help="Unit of length in files and bags.")
]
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
Labelled = Annotated[
    Path | None, output_file("--labelled", "-o", help="Write the points: PLY, LAS or LAZ.")
]
Picture = Annotated[Path | None, output_file(help="Draw the result: PNG, JPEG, PDF or SVG.")]
Report = Annotated[Path | None, output_file(help="Write an HTML report.", callback=_html)]
Output = Annotated[Path, output_file("--output", "-o", help="The HTML report.", callback=_html)]
Force = Annotated[
    bool, typer.Option("--force", help="Write over a model, or a file that fspc did not make.")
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
