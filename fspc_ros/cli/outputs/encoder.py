"""The encoder and the curves that `fspc train` and `fspc retrain` write."""

from pathlib import Path
from tempfile import TemporaryFile

import typer

from fspc_ros.cli.outputs.paths import check_replaceable
from fspc_ros.errors import InputError
from fspc_ros.evaluation.report.plots import curves
from fspc_ros.training.encoder import checkpoint_of
from fspc_ros.training.loop import History
from fspc_ros.viewer.picture import save_figure


def check_output(output: Path, resume: bool, force: bool) -> None:
    """Refuse now what would otherwise fail, or be lost, only after the training."""
    if output.suffix != ".safetensors":
        raise InputError(f"the model's name must end in .safetensors: {output}")
    output.parent.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=output.parent).close()
    checkpoint = checkpoint_of(output)
    if resume and not checkpoint.exists():
        raise InputError(f"there is no unfinished run to resume: {checkpoint} does not exist")
    if checkpoint.exists() and not resume:
        raise InputError(f"{checkpoint} holds an unfinished run: add --resume, or delete it")
    check_encoder_replaceable(output, force)


def check_encoder_replaceable(output: Path, force: bool) -> None:
    """A run that is resumed was allowed to replace its files when it began."""
    check_replaceable([output, _curves_of(output)], force or checkpoint_of(output).exists())


def _curves_of(output: Path) -> Path:
    return output.with_name(f"{output.stem}.curves.png")


def summarise(history: History, output: Path) -> None:
    """Draw the curves beside the model, and say where both are."""
    loss, accuracy = history.curves["loss"], history.curves["accuracy"]
    series = {
        f"loss / {max(loss):.3g}": [value / max(loss) for value in loss],
        "validation accuracy": accuracy,
    }
    picture = _curves_of(output)
    save_figure(picture, curves(history.steps, series, "step", ""), dpi=120)
    typer.echo(f"Five-shot accuracy on the validation objects: {accuracy[-1]:.1%}")
    typer.echo(f"Wrote {output} and {picture}")
