"""Training the segmenter on simulated scenes. Each round learns on what the one before leaves."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

from fspc_ros.compute import limit_threads
from fspc_ros.io.models import save_model
from fspc_ros.networks.trainable import trainable, weights_of
from fspc_ros.segmentation.network import ROUNDS, Round, RoundOutput, SegmenterNet
from fspc_ros.training.loop import train
from fspc_ros.training.segmenter_scenes import Example, examples_of
from fspc_ros.training.segmenter_targets import Pack, pack_of, round_loss

_BATCH = 48  # examples; a scene gives about seven
_FEATURE_NOISE = 0.05  # so that nothing hangs on a detail that only the simulator gets just so
_HELD_OUT = 0.03
_UP_TOLERANCE = 4.0  # degrees


class Course(NamedTuple):
    scenes: int
    steps: int  # for each round
    learning_rate: float
    building_share: float  # how often a room is followed by adjoining rooms and a fitted one

    def scaled(self, effort: float) -> "Course":
        scenes, steps = max(int(effort * self.scenes), 2), max(int(effort * self.steps), 4)
        return self._replace(scenes=scenes, steps=steps)


# Scans of several rooms are costly to make and to learn from, so they get a short second course.
COURSES = (
    Course(3500, 5000, 5e-3, 0.0),
    Course(450, 500, 6e-4, 0.6),
    Course(900, 600, 1.5e-3, 0.08),
)
# The weights from before the last course keep this share. On real frames and scans the blend does
# better than either end (Wortsman et al., 2022).
_EARLIER_SHARE = 0.4


def train_shipped_segmenter(
    path: Path, meshes: Path | None, device: str, seed: int = 0, effort: float = 1.0
) -> dict[str, float]:
    """Write the weights, and return their held-out figures. `effort` scales scenes and steps."""
    torch.manual_seed(seed)
    network, figures = trainable(SegmenterNet()), {}
    for number, full in enumerate(COURSES):
        course = full.scaled(effort)
        examples = simulate_examples(course, meshes, seed + number)
        if number == 0:
            figures["up_right"] = _train_up(network.up.to(device), examples, course, device, seed)
        earlier = weights_of(network)
        figures |= train_rounds(network, examples, course, device, seed)
    weights = {
        name: last + _EARLIER_SHARE * (earlier[name] - last)
        for name, last in weights_of(network).items()
    }
    save_model(path, "segmenter", weights, {"effort": effort, "seed": seed, **figures})
    return figures


def simulate_examples(course: Course, meshes: Path | None, seed: int) -> list[Example]:
    scenes = course.scenes
    make = partial(examples_of, meshes=meshes, building_share=course.building_share)
    examples = make((seed, 0))  # compiles the kernels once, for every worker
    context = get_context("spawn")
    with ProcessPoolExecutor(None, context, limit_threads, (1,)) as pool:
        made = pool.map(make, [(seed, scene) for scene in range(1, scenes)], chunksize=4)
        for more in track(made, "Simulating scenes", scenes - 1, console=Console(stderr=True)):
            examples += more
    return examples


def train_rounds(
    network: Any,
    examples: Sequence[Example],
    course: Course,
    device: str,
    seed: int,
) -> dict[str, float]:
    """Train a `trainable` SegmenterNet in place, and return each round's held-out loss."""
    network.to(device)
    batch, figures = min(_BATCH, len(examples) // 3), {}
    batches = [examples[start : start + batch] for start in range(0, len(examples), batch)]
    for number, (plan, net) in enumerate(zip(ROUNDS, network.rounds, strict=True), 1):
        with ThreadPoolExecutor(4, initializer=limit_threads, initargs=(1,)) as pool:
            made = pool.map(partial(pack_of, plan=plan), batches)
            packs = [Pack(*(column.to(device) for column in pack)) for pack in made]
        figures[f"round_{number}_loss"] = _train_round(net, packs, number, course, seed)
        if number < len(ROUNDS):
            batches = [_advance(net, plan, *both) for both in zip(packs, batches, strict=True)]
    network.cpu()
    return figures


def _train_round(net: Any, packs: list[Pack], number: int, course: Course, seed: int) -> float:
    held_out = 1 + int(_HELD_OUT * len(packs))

    def loss(pack: Pack) -> Tensor:
        output = _ask(net, pack)
        return round_loss(output, net.kinds(output.state), pack, is_last=number == len(ROUNDS))

    history = train(
        net,
        lambda rng: loss(packs[rng.integers(held_out, len(packs))]),
        course.steps,
        learning_rate=course.learning_rate,
        weight_decay=0.05,
        seed=seed,
        validate=lambda: {"held_out": float(np.mean([loss(p).item() for p in packs[:held_out]]))},
        reports=4,
        progress=f"Segmenter, round {number}",
    )
    return history.latest["held_out"]


def _ask(net: nn.Module, pack: Pack) -> RoundOutput:
    parts, links = pack.parts.float(), pack.links.float()
    if net.training:
        parts = parts + _FEATURE_NOISE * torch.randn_like(parts)
        links = links + _FEATURE_NOISE * torch.randn_like(links)
    return net(parts, pack.linked, links)


@torch.no_grad()
def _advance(net: nn.Module, plan: Round, pack: Pack, batch: Sequence[Example]) -> list[Example]:
    output = _ask(net, pack)
    affinity, state = output.affinity.sigmoid().cpu().numpy(), output.state.cpu().numpy()
    linked, start, advanced = pack.linked.cpu().numpy(), 0, []
    for example in batch:
        rows = slice(start, start + len(example.assembly.state))
        assembly = example.assembly.merged(plan, linked[rows] - start, affinity[rows], state[rows])
        advanced.append(replace(example, assembly=assembly))
        start = rows.stop
    return advanced


def _train_up(
    net: nn.Module, examples: Sequence[Example], course: Course, device: str, seed: int
) -> float:
    """Returns the share of held-out frames in which up is found to within 10 degrees."""
    features = torch.from_numpy(np.concatenate([e.up_features for e in examples])).to(device)
    errors = torch.from_numpy(np.concatenate([e.up_errors for e in examples])).float().to(device)
    held_out = 1 + int(_HELD_OUT * len(errors))

    def batch_loss(rng: np.random.Generator) -> Tensor:
        rows = torch.from_numpy(rng.integers(held_out, len(errors), 256)).to(device)
        noisy = features[rows] + _FEATURE_NOISE * torch.randn_like(features[rows])
        wanted = (-errors[rows] / _UP_TOLERANCE).softmax(1)
        return nn.functional.cross_entropy(net(noisy)[..., 0], wanted)

    train(net, batch_loss, course.steps // 2, weight_decay=0.1, seed=seed, progress="Segmenter, up")
    chosen = net(features[:held_out]).argmax(1)
    return (errors[:held_out].gather(1, chosen) < 10).float().mean().item()
