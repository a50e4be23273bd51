"""The training loop of every model: AdamW on a cosine schedule, with progress and resume."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress, TextColumn
from torch import Tensor, nn

from fspc_ros.errors import FspcError, InputError
from fspc_ros.io.models import load_model, save_model

_WARM_UP_SHARE = 0.05
_MAX_GRADIENT_NORM = 5.0


@dataclass
class History:
    """At each of `steps`: the mean `loss` since the last report, and what `validate` returned."""

    steps: list[int] = field(default_factory=list)
    curves: dict[str, list[float]] = field(default_factory=dict)

    @property
    def latest(self) -> dict[str, float]:
        return {name: values[-1] for name, values in self.curves.items()}

    def record(self, step: int, figures: dict[str, float]) -> None:
        self.steps.append(step)
        for name, value in figures.items():
            self.curves.setdefault(name, []).append(float(value))


def train(
    model: nn.Module,
    batch_loss: Callable[[np.random.Generator], Tensor],
    steps: int,
    *,
    learning_rate: float = 2e-3,
    weight_decay: float = 0.02,
    seed: int = 0,
    validate: Callable[[], dict[str, float]] | None = None,
    reports: int = 20,
    checkpoint: Path | None = None,
    progress: str | None = None,
) -> History:
    """Minimise `batch_loss`, and leave the model in eval mode.

    `batch_loss` draws its batch with the generator it is given. That and torch's own are seeded by
    the step, so a resumed run ends where an unbroken one would. At each of `reports` even intervals
    `validate` runs and `checkpoint` is written; a checkpoint that exists is resumed from.
    `progress` is the title of a progress bar on stderr.
    """
    optimizer = _optimizer(model, weight_decay)
    history = History()
    plan = f"{steps} steps at a learning rate of {learning_rate:g} with seed {seed}"
    if checkpoint and checkpoint.exists():
        history = _restore(checkpoint, model, optimizer, plan)
    start = history.steps[-1] if history.steps else 0
    stops = {math.ceil(steps * (report + 1) / reports) for report in range(reports)}
    losses = []
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[figures]}", markup=False))
    with Progress(*columns, console=Console(stderr=True), disable=progress is None) as bar:
        task = bar.add_task(progress or "", total=steps, completed=start, figures="")
        model.train()
        for step in range(start + 1, steps + 1):
            rng = np.random.default_rng([seed, step])
            torch.manual_seed(int(rng.integers(2**31)))
            rate = learning_rate * _schedule(step / (steps + 1))
            losses.append(_descend(model, optimizer, batch_loss(rng), rate))
            bar.advance(task)
            if step in stops:
                history.record(step, _figures(model, losses, validate))
                losses = []
                shown = (f"{name} {value:.3f}" for name, value in history.latest.items())
                bar.update(task, figures="  ".join(shown))
                if checkpoint:
                    _save(checkpoint, model, optimizer, history, plan)
    model.eval()
    return history


def _optimizer(model: nn.Module, weight_decay: float) -> torch.optim.Optimizer:
    matrices = [p for p in model.parameters() if p.ndim > 1]
    others = [p for p in model.parameters() if p.ndim <= 1]
    groups: list[dict[str, Any]] = [{"params": matrices}, {"params": others, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, weight_decay=weight_decay, fused=True)


def _schedule(done: float) -> float:
    return min(done / _WARM_UP_SHARE, 1.0) * (1 + math.cos(math.pi * done)) / 2


def _descend(
    model: nn.Module, optimizer: torch.optim.Optimizer, loss: Tensor, rate: float
) -> Tensor:
    for group in optimizer.param_groups:
        group["lr"] = rate
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), _MAX_GRADIENT_NORM)
    optimizer.step()
    return loss.detach()  # Stays on the device: reading it would stall a GPU at every step.


def _figures(
    model: nn.Module, losses: list[Tensor], validate: Callable[[], dict[str, float]] | None
) -> dict[str, float]:
    figures = {"loss": torch.stack(losses).mean().item()}
    if not math.isfinite(figures["loss"]):
        raise FspcError("training diverged: the loss is not finite. Lower the learning rate")
    if validate:
        model.eval()
        with torch.no_grad():
            figures |= validate()
        model.train()
    return figures


def _save(
    path: Path, model: nn.Module, optimizer: torch.optim.Optimizer, history: History, plan: str
) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    arrays = {name: value.cpu().numpy() for name, value in tensors.items()}
    save_model(path, "checkpoint", arrays, {"plan": plan, "history": asdict(history)})


def _restore(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer, plan: str) -> History:
    arrays, metadata = load_model(path, "checkpoint")
    if metadata["plan"] != plan:
        raise InputError(f"{path} is of a run of {metadata['plan']}, not {plan}")
    states: dict[str, dict[str, Tensor]] = {}
    for key, array in arrays.items():
        owner, name = key.split("/", 1)
        states.setdefault(owner, {})[name] = torch.tensor(array)
    try:
        model.load_state_dict(states.pop("model"))
    except RuntimeError as error:
        raise InputError(f"{path} is of a run with another network or other classes") from error
    moments = {int(index): state for index, state in states.items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return History(**metadata["history"])
