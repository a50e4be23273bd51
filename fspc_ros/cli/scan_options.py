"""Options that `fspc parse`, `fspc cluster` and `fspc evaluate points` share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def _number(text: str) -> Any:
    return typer.Option(metavar="N", help=text)


Scans = Annotated[
    list[Path],
    typer.Argument(metavar="SCAN...", help="Cloud files, S3DIS rooms, or their folders."),
]
LabelField = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Field of true labels.  [default: label, class, ...]"),
]
VoxelSize = Annotated[
    float | None,
    typer.Option(metavar="M", help="Points in a voxel share a result.  [default: 0.03]"),
]
Method = Literal["patches", "forest", "pointnet", "dgcnn", "dgpointnet"]
Trees = Annotated[int | None, _number("Of patches and forest.  [default: 100]")]
Neighbours = Annotated[int | None, _number("Of the forest's features.  [default: 30]")]
Steps = Annotated[int | None, _number("A network's training steps.  [default: 1500]")]
Batch = Annotated[int | None, _number("Blocks in a step.  [default: 24]")]
WeightDecay = Annotated[float | None, _number("A network's.  [default: 0.02]")]
Orthogonality = Annotated[
    float | None, _number("Weight of PointNet's regulariser.  [default: 0.001]")
]
