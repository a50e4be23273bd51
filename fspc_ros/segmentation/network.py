"""The learned part of the segmenter: a graph network for each round, and one that finds up."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import nn

from fspc_ros.io.models import load_model, save_model
from fspc_ros.networks.compiled import compiled
from fspc_ros.networks.operations import (
    Values,
    along_links,
    joined,
    largest,
    mean,
    normalised,
    rectified,
)
from fspc_ros.segmentation.graph import LINK_FEATURES, PART_FEATURES
from fspc_ros.segmentation.gravity import UP_FEATURES

SHIPPED_SEGMENTER = Path(__file__).with_name("segmenter.safetensors")
KINDS = 100  # room for the simulator's classes


class Structure(IntEnum):
    OBJECT = 0
    FLOOR = 1
    WALL = 2  # with what is flush with it: doors, windows, boards, beams and columns
    CEILING = 3
    SUPPORT = 4  # the table of a tabletop scene


class Round(NamedTuple):
    width: int
    depth: int
    slots: int  # links a part
    least_affinity: float  # at which parts merge after this round


# Many small parts get a narrow network and a cautious merge. The last round only judges.
ROUNDS = (
    Round(48, 2, 8, 0.9),
    Round(64, 2, 10, 0.75),
    Round(64, 3, 12, 0.5),
    Round(64, 2, 12, 1.0),
)


class Verdict(NamedTuple):
    """Logits, and the state that the next round starts from: tensors, or arrays once compiled."""

    state: Any  # (P, width)
    structure: Any  # (P, len(Structure))
    wholeness: Any  # (P,): the part covers one object well
    affinity: Any  # (P, slots): both parts are of one object


class Exchange(nn.Module):
    """A message (P, slots, width) along each link, from the two parts and the link's features."""

    def __init__(self, width: int, link_width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width)
        self.other = nn.Linear(width, width, bias=False)
        self.link = nn.Linear(link_width, width, bias=False)

    def forward(self, state: Values, linked: Values, links: Values) -> Values:
        return along_links(self.link(links), self.own(state), self.other(state), linked)


class RoundNet(nn.Module):
    def __init__(self, plan: Round, inherited_width: int) -> None:
        super().__init__()
        width = plan.width
        self.parts = _mlp(PART_FEATURES + inherited_width, 2 * width, width)
        self.links = nn.Linear(LINK_FEATURES, width)
        self.exchanges = nn.ModuleList(Exchange(width, width) for _ in range(plan.depth))
        self.updates = nn.ModuleList(_mlp(3 * width, 2 * width, width) for _ in range(plan.depth))
        self.comparison = Exchange(width, width)
        self.affinity = _mlp(width, width // 2, 1)
        self.verdict = nn.Linear(width, len(Structure) + 1)
        # From a state to the simulator's classes: knowing a chair helps to keep one together.
        self.kinds = nn.Linear(width, KINDS)

    def forward(self, parts: Values, linked: Values, links: Values) -> Verdict:
        """`parts` holds each part's features, then the state inherited from the round before."""
        state = normalised(self.parts(parts))
        links = rectified(self.links(links))
        for exchange, update in zip(self.exchanges, self.updates, strict=True):
            messages = exchange(state, linked, links)
            gathered = joined(state, largest(messages), mean(messages) * (linked.shape[1] / 4))
            state = normalised(state + update(gathered))
        affinity = self.affinity(self.comparison(state, linked, links))[..., 0]
        verdict = self.verdict(state)
        return Verdict(state, verdict[:, :-1], verdict[:, -1], affinity)


class SegmenterNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inherited = [0] + [plan.width for plan in ROUNDS[:-1]]
        self.rounds = cast(Sequence[RoundNet], nn.ModuleList(map(RoundNet, ROUNDS, inherited)))
        self.up = _mlp(UP_FEATURES, 96, 96, 1)

    def save(self, path: Path, metadata: dict[str, object]) -> None:
        tensors = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        save_model(path, "segmenter", tensors, metadata)


@cache
def load_network(path: Path = SHIPPED_SEGMENTER) -> SegmenterNet:
    return trained_network(load_model(path, "segmenter")[0])


def trained_network(weights: dict[str, np.ndarray]) -> SegmenterNet:
    """Compiled for the CPU: the graphs are too small to repay a transfer in every round."""
    with torch.random.fork_rng(devices=[]):  # Loading must not disturb the caller's seed.
        network = SegmenterNet()
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return compiled(network)


def _mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])
