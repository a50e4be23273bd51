"""`fspc retrain`."""

from pathlib import Path
from typing import Annotated

import typer

from fspc_ros.cli import options


def command(
    output: Annotated[
        Path, typer.Argument(metavar="FOLDER", file_okay=False, help="Where the models go.")
    ],
    effort: Annotated[
        float,
        typer.Option(min=0.001, max=10, help="Share of the shipped models' data and steps."),
    ] = 1.0,
    meshes: Annotated[
        bool, typer.Option(help="Use the meshes of Debian's sweethome3d-furniture too.")
    ] = True,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Make the shipped models again, from the simulator alone.

    Run it again to go on after an interruption.
    """
    from fspc_ros.cli.training import summarise
    from fspc_ros.simulation.sweethome import prepare
    from fspc_ros.training.encoder import train_shipped_encoder

    catalogue = output.resolve() / "catalogue.npz" if meshes else None
    if catalogue and not catalogue.exists():
        prepare(catalogue)
    encoder = output / "encoder.safetensors"
    summarise(train_shipped_encoder(encoder, catalogue, effort, seed, device), encoder)
