"""Train an encoder: on a user's objects, or on the simulator as the shipped one is."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch

from fspc_ros.compute import pick_device
from fspc_ros.errors import InputError
from fspc_ros.features.model import ARCHITECTURES, SHIPPED, EncoderModel, load_encoder, save_encoder
from fspc_ros.networks.trainable import trainable, weights_of
from fspc_ros.training.augment import RecordedObject
from fspc_ros.training.calibration import few_shot_accuracy, fit_projection, reference_of
from fspc_ros.training.loop import History, train
from fspc_ros.training.objectives import Classification, Contrast
from fspc_ros.training.simulated_objects import SimulatedObjects
from fspc_ros.training.views import Source, Views, gather_views

_VALIDATION_SHARE = 0.15
_MOST_VIEWS = 150_000  # 1.2 GB. Larger data sets get fewer views of each object.
_LARGEST = 15.0  # Metres: a bus.
_SIMULATED_VIEWS = 6
_HELD_OUT_OBJECTS = 800


@dataclass(frozen=True)
class Run:
    """How to train. `batch` counts objects."""

    steps: int
    batch: int
    learning_rate: float
    seed: int = 0
    device: str = "auto"


@dataclass(frozen=True)
class Checks:
    """Validation names `asked` from a few of `taught`. `reference` calibrates `unknown`."""

    taught: Views
    asked: Views
    reference: Views


_SHIPPED_RUN, _SHIPPED_OBJECTS = Run(steps=6000, batch=256, learning_rate=3e-3), 60_000


def starting_model(start: str, seed: int) -> EncoderModel:
    """In torch: a new model if `start` names an architecture, the "shipped" one, or a file's."""
    if start in ARCHITECTURES:
        torch.manual_seed(seed)
        return trainable(EncoderModel(start))
    return trainable(load_encoder(SHIPPED if start == "shipped" else Path(start))[0])


def train_shipped_encoder(
    output: Path, catalogue: Path | None, effort: float = 1, seed: int = 0, device: str = "auto"
) -> History:
    """Train on the simulator, and validate on kinds held out. `effort` scales data and steps."""
    objects = round(_SHIPPED_OBJECTS * effort)
    run = replace(_SHIPPED_RUN, steps=round(_SHIPPED_RUN.steps * effort), seed=seed, device=device)
    model = starting_model("cells", run.seed)
    held_out = SimulatedObjects(catalogue, held_out=True)
    views = _gather(model, [SimulatedObjects(catalogue)] * objects, _SIMULATED_VIEWS, run, 0)
    count = min(objects, _HELD_OUT_OBJECTS)
    taught, asked = (_gather(model, [held_out] * count, 1, run, part) for part in (1, 2))
    return fit(model, views, Checks(taught, asked, reference=asked), output, run)


def train_on_clouds(
    model: EncoderModel,
    clouds: Sequence[np.ndarray],
    labels: np.ndarray,
    is_test: np.ndarray,
    output: Path,
    run: Run,
) -> History:
    """Train or fine-tune. If no cloud `is_test`, a share of each class validates."""
    if model.metric and (span := np.median([np.ptp(c, axis=0).max() for c in clouds])) > _LARGEST:
        raise InputError(
            f"a typical object here is {span:.0f} m long. Give the files' --unit, or --no-size if "
            "they are not to scale, as ModelNet's are not"
        )
    if not is_test.any() or is_test.all():
        is_test = _validation_split(labels, run.seed)
    sources = [
        RecordedObject(str(label), cloud, partial=model.name == "cells")
        for label, cloud in zip(labels, clouds, strict=True)
    ]
    trained, tested = ([sources[i] for i in np.flatnonzero(side)] for side in (~is_test, is_test))
    if len({source.label for source in trained}) < 2:
        raise InputError("training needs two or more classes outside the test folders")
    # A user's few validation objects would say little about strangers.
    strangers = [SimulatedObjects(None, held_out=True)] * min(run.steps + 32, _HELD_OUT_OBJECTS)
    checks = Checks(*(_gather(model, part, 1, run, 1) for part in (trained, tested, strangers)))
    return fit(model, _training_views(model, trained, run), checks, output, run)


def _training_views(model: EncoderModel, sources: Sequence[Source], run: Run) -> Views:
    budget = min(_MOST_VIEWS, run.steps * run.batch)  # More than a run draws would be wasted.
    if not (model.name == "cells" and model.is_trained):
        return _gather(model, sources, int(np.clip(budget // len(sources), 2, 64)), run, 0)
    # Simulated objects are mixed in, or the network forgets what the user's classes are not.
    half = max(budget // (2 * _SIMULATED_VIEWS), 1)
    mixed = [*sources] * max(half // len(sources), 1) + [SimulatedObjects(None)] * half
    return _gather(model, mixed, _SIMULATED_VIEWS, run, 0)


def fit(model: EncoderModel, views: Views, checks: Checks, output: Path, run: Run) -> History:
    """Train on `views` and write the model. A stopped run goes on from its checkpoint."""
    checkpoint = checkpoint_of(output)
    device = pick_device(run.device)
    torch.manual_seed(run.seed)
    recipe = Classification if model.name == "published" else Contrast
    objective = recipe(model, views, run.batch, device).to(device)
    history = train(
        objective,
        objective,
        run.steps,
        learning_rate=run.learning_rate,
        weight_decay=0.05,
        seed=run.seed,
        validate=lambda: {"accuracy": few_shot_accuracy(model, checks.taught, checks.asked)},
        checkpoint=checkpoint,
        progress="Training the encoder",
    )
    fit_projection(model, views)
    record = {name: getattr(run, name) for name in ("steps", "batch", "learning_rate", "seed")}
    record |= {"objects": len(views.classes), "history": asdict(history)}
    save_encoder(output, model, weights_of(model), reference_of(model, checks.reference), record)
    checkpoint.unlink()
    return history


def checkpoint_of(output: Path) -> Path:
    """Where an unfinished run keeps its state."""
    return output.with_name(f"{output.name}.checkpoint")


def _gather(
    model: EncoderModel, sources: Sequence[Source], views: int, run: Run, part: int
) -> Views:
    prepare, reach = model.architecture.prepare, model.architecture.reach
    return gather_views(
        sources, views, prepare, reach, 3 * run.seed + part, torch.get_num_threads()
    )


def _validation_split(labels: np.ndarray, seed: int) -> np.ndarray:
    rng, is_test = np.random.default_rng(seed), np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = rng.permutation(np.flatnonzero(labels == label))
        is_test[members[1:][: int(np.ceil(_VALIDATION_SHARE * len(members)))]] = True
    if not is_test.any():
        raise InputError("every class has one object, so none is left to validate on: add more")
    return is_test
