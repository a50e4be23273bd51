"""`fspc train`."""

from pathlib import Path
from typing import Annotated

import typer

from fspc_ros.cli import options

_RATE_FROM_SCRATCH, _RATE_TO_FINE_TUNE = 2e-3, 5e-4


def command(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="FOLDER",
            exists=True,
            file_okay=False,
            help="One subfolder a class, of cloud or mesh files.",
        ),
    ],
    output: Annotated[Path, options.output_file("--output", "-o", help="The model to write.")],
    start: Annotated[
        str,
        typer.Option(
            "--from",
            metavar="START",
            help="Fine-tune `shipped` or a model file, or start anew with `cells` (the shipped "
            "architecture) or `published` (the original PointNet).",
        ),
    ] = "shipped",
    steps: Annotated[int, typer.Option(min=1, help="Batches to train on.")] = 1000,
    batch: Annotated[int, typer.Option(min=2, max=4096, help="Objects in a batch.")] = 32,
    learning_rate: Annotated[
        float | None,
        typer.Option(min=1e-7, max=1, help="The peak.  [default: 0.002, or 0.0005 to fine-tune]"),
    ] = None,
    size: options.Size = True,
    unit: options.Unit = "m",
    up: options.ObjectUp = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a stopped run.")] = False,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    force: options.Force = False,
) -> None:
    """Train or fine-tune an encoder on your own objects.

    Use the result with --model FILE, or model:=FILE in ROS. Files in folders named test or val
    validate; without any, 15% of each class does. The curves are drawn beside the model.
    """
    import numpy as np

    from fspc_ros.cli.batch import Batch
    from fspc_ros.cli.inputs.labelled import read_folder
    from fspc_ros.cli.outputs.encoder import check_output, summarise
    from fspc_ros.features.model import ARCHITECTURES
    from fspc_ros.training.class_folder import is_test
    from fspc_ros.training.encoder import Run, starting_model, train_on_clouds

    rate = learning_rate or (_RATE_FROM_SCRATCH if start in ARCHITECTURES else _RATE_TO_FINE_TUNE)
    run = Run(steps, batch, rate, seed, device)
    check_output(output, resume, force)
    model = starting_model(start, seed)
    model.metric = size
    inputs = Batch()
    clouds, labels, paths = read_folder(inputs, folder, (), unit, up)
    tests = np.array([is_test(path, folder) for path in paths])
    summarise(train_on_clouds(model, clouds, np.array(labels), tests, output, run), output)
    inputs.finish()
