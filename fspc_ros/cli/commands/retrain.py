"""`fspc retrain`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fspc_ros.cli import options


def command(
    output: Annotated[
        Path, typer.Argument(metavar="FOLDER", file_okay=False, help="Where the models go.")
    ],
    only: Annotated[
        Literal["encoder", "segmenter"] | None, typer.Option(help="Make just this model.")
    ] = None,
    effort: Annotated[
        float,
        typer.Option(min=0.001, max=10, help="Share of the shipped models' data and steps."),
    ] = 1.0,
    meshes: Annotated[
        bool, typer.Option(help="Use the meshes of Debian's sweethome3d-furniture too.")
    ] = True,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    force: options.Force = False,
) -> None:
    """Make the shipped models again, from the simulator alone.

    A stopped run of the encoder goes on from its checkpoint.
    """
    from fspc_ros.cli.outputs.encoder import check_encoder_replaceable, summarise
    from fspc_ros.cli.outputs.paths import check_replaceable
    from fspc_ros.compute import pick_device
    from fspc_ros.simulation.sweethome import prepare
    from fspc_ros.training.encoder import train_shipped_encoder
    from fspc_ros.training.segmenter import train_shipped_segmenter

    hardware = pick_device(device)
    encoder, segmenter = output / "encoder.safetensors", output / "segmenter.safetensors"
    if only != "segmenter":
        check_encoder_replaceable(encoder, force)
    if only != "encoder":
        check_replaceable([segmenter], force)
    output.mkdir(parents=True, exist_ok=True)
    catalogue = output.resolve() / "catalogue.npz" if meshes else None
    if catalogue and not catalogue.exists():
        prepare(catalogue)
    if only != "segmenter":
        summarise(train_shipped_encoder(encoder, catalogue, effort, seed, device), encoder)
    if only != "encoder":
        figures = train_shipped_segmenter(segmenter, catalogue, hardware, seed, effort)
        typer.echo(", ".join(f"{name} {value:.3f}" for name, value in figures.items()))
        typer.echo(f"Wrote {segmenter}")
