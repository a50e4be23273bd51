"""Training the segmenter on simulated scenes. Each round learns on what the one before leaves."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor, nn

from fspc_ros.compute import limit_threads
from fspc_ros.segmentation.network import ROUNDS, Round, RoundNet, SegmenterNet, Verdict
from fspc_ros.training.loop import train
from fspc_ros.training.segmenter_scenes import Example, examples_of
from fspc_ros.training.segmenter_targets import Pack, pack_of, round_loss

_SCENES, _STEPS, _BATCH = 3500, 5000, 48  # a scene gives about four examples
_FEATURE_NOISE = 0.05  # so that nothing hangs on a detail that only the simulator gets just so
_HELD_OUT = 0.03
_UP_TOLERANCE = 4.0  # degrees


def train_shipped_segmenter(
    path: Path, meshes: Path | None, device: torch.device, seed: int = 0, effort: float = 1.0
) -> dict[str, float]:
    """Write the weights, and return their held-out figures. `effort` scales scenes and steps."""
    scenes, steps = max(int(effort * _SCENES), 2), max(int(effort * _STEPS), 4)
    examples = simulate_examples(scenes, meshes, seed)
    batch = min(_BATCH, len(examples) // 3)
    network, figures = train_segmenter(examples, steps, batch, device, seed)
    network.save(path, {"scenes": scenes, "steps": steps, "seed": seed, **figures})
    return figures


def simulate_examples(scenes: int, meshes: Path | None, seed: int) -> list[Example]:
    make = partial(examples_of, meshes=meshes)
    examples = make((seed, 0))  # compiles the kernels once, for every worker
    context = get_context("spawn")
    with ProcessPoolExecutor(None, context, limit_threads, (1,)) as pool:
        made = pool.map(make, [(seed, scene) for scene in range(1, scenes)], chunksize=4)
        for more in track(made, "Simulating scenes", scenes - 1, console=Console(stderr=True)):
            examples += more
    return examples


def train_segmenter(
    examples: Sequence[Example], steps: int, batch: int, device: torch.device, seed: int
) -> tuple[SegmenterNet, dict[str, float]]:
    """The network, and its losses on held-out scenes. Each of `steps` takes `batch` examples."""
    torch.manual_seed(seed)
    network = SegmenterNet().to(device)
    figures = {"up_right": _train_up(network.up, examples, steps, device, seed)}
    batches = [examples[start : start + batch] for start in range(0, len(examples), batch)]
    for number, (plan, net) in enumerate(zip(ROUNDS, network.rounds, strict=True), 1):
        with ThreadPoolExecutor(4, initializer=limit_threads, initargs=(1,)) as pool:
            made = pool.map(partial(pack_of, plan=plan), batches)
            packs = [Pack(*(column.to(device) for column in pack)) for pack in made]
        figures[f"round_{number}_loss"] = _train_round(net, packs, number, steps, seed)
        if number < len(ROUNDS):
            batches = [_advance(net, plan, *both) for both in zip(packs, batches, strict=True)]
    return network.cpu(), figures


def _train_round(net: RoundNet, packs: list[Pack], number: int, steps: int, seed: int) -> float:
    held_out = 1 + int(_HELD_OUT * len(packs))

    def loss(pack: Pack) -> Tensor:
        verdict = _ask(net, pack)
        return round_loss(verdict, net.kinds(verdict.state), pack, is_last=number == len(ROUNDS))

    history = train(
        net,
        lambda rng: loss(packs[rng.integers(held_out, len(packs))]),
        steps,
        learning_rate=5e-3,
        weight_decay=0.05,
        seed=seed,
        validate=lambda: {"held_out": float(np.mean([loss(p).item() for p in packs[:held_out]]))},
        reports=4,
        progress=f"Segmenter, round {number}",
    )
    return history.latest["held_out"]


def _ask(net: nn.Module, pack: Pack) -> Verdict:
    parts, links = pack.parts.float(), pack.links.float()
    if net.training:
        parts = parts + _FEATURE_NOISE * torch.randn_like(parts)
        links = links + _FEATURE_NOISE * torch.randn_like(links)
    return net(parts, pack.linked, links)


@torch.no_grad()
def _advance(net: nn.Module, plan: Round, pack: Pack, batch: Sequence[Example]) -> list[Example]:
    verdict = _ask(net, pack)
    affinity, state = verdict.affinity.sigmoid().cpu().numpy(), verdict.state.cpu().numpy()
    linked, start, advanced = pack.linked.cpu().numpy(), 0, []
    for example in batch:
        rows = slice(start, start + len(example.assembly.state))
        assembly = example.assembly.merged(plan, linked[rows] - start, affinity[rows], state[rows])
        advanced.append(replace(example, assembly=assembly))
        start = rows.stop
    return advanced


def _train_up(
    net: nn.Module, examples: Sequence[Example], steps: int, device: torch.device, seed: int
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

    train(net, batch_loss, steps // 2, weight_decay=0.1, seed=seed, progress="Segmenter, up")
    chosen = net(features[:held_out]).argmax(1)
    return (errors[:held_out].gather(1, chosen) < 10).float().mean().item()
