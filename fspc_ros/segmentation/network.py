"""The learned part of the segmenter: a graph network for each round, and one that finds up."""

import zlib
from enum import IntEnum
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from fspc_ros.io.models import load_model
from fspc_ros.networks.layers import Layers, Linear, Network, mlp
from fspc_ros.networks.operations import (
    Values,
    along_links,
    joined,
    largest,
    mean,
    normalised,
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


class RoundOutput(NamedTuple):
    """Logits, and the state that the next round starts from: arrays, or tensors in training."""

    state: Any  # (P, width)
    structure: Any  # (P, len(Structure))
    wholeness: Any  # (P,): the part covers one object well
    affinity: Any  # (P, slots): both parts are of one object


class Exchange(Network):
    """A message (P, slots, width) along each link, from the two parts and the link's features."""

    def __init__(self, width: int, link_width: int) -> None:
        self.own = Linear(width, width)
        self.other = Linear(width, width, bias=False)
        self.link = Linear(link_width, width, bias=False)

    def forward(self, state: Values, linked: Values, links: Values) -> Values:
        return along_links(self.link(links), self.own(state), self.other(state), linked)


class RoundNet(Network):
    def __init__(self, plan: Round, inherited_width: int) -> None:
        width = plan.width
        self.parts = mlp(PART_FEATURES + inherited_width, 2 * width, width, batch_norm=False)
        self.links = Linear(LINK_FEATURES, width, rectified=True)
        self.exchanges = Layers(Exchange(width, width) for _ in range(plan.depth))
        self.updates = Layers(
            mlp(3 * width, 2 * width, width, batch_norm=False) for _ in range(plan.depth)
        )
        self.comparison = Exchange(width, width)
        self.affinity = mlp(width, width // 2, 1, batch_norm=False)
        self.verdict = Linear(width, len(Structure) + 1)  # Model files hold it by this name.
        # From a state to the simulator's classes: knowing a chair helps to keep one together.
        self.kinds = Linear(width, KINDS)

    def forward(self, parts: Values, linked: Values, links: Values) -> RoundOutput:
        """`parts` holds each part's features, then the state inherited from the round before."""
        state = normalised(self.parts(parts))
        links = self.links(links)
        for exchange, update in zip(self.exchanges, self.updates, strict=True):
            messages = exchange(state, linked, links)
            gathered = joined(state, largest(messages), mean(messages) * (linked.shape[1] / 4))
            state = normalised(state + update(gathered))
        affinity = self.affinity(self.comparison(state, linked, links))[..., 0]
        output = self.verdict(state)
        return RoundOutput(state, output[:, :-1], output[:, -1], affinity)


class SegmenterNet(Network):
    def __init__(self) -> None:
        inherited = [0] + [plan.width for plan in ROUNDS[:-1]]
        self.rounds = Layers(map(RoundNet, ROUNDS, inherited))
        self.up = mlp(UP_FEATURES, 96, 96, 1, batch_norm=False)

    @cached_property
    def id(self) -> int:
        """Tells these weights from others. It is small enough for a float32 to hold."""
        weights = sorted((self.weights or {}).items())
        return 1 + zlib.crc32(b"".join(value.tobytes() for _, value in weights)) % 2**23


@cache
def load_network(path: Path = SHIPPED_SEGMENTER) -> SegmenterNet:
    """Always for the CPU: the graphs are too small to repay a transfer in every round."""
    return SegmenterNet().load(load_model(path, "segmenter")[0])
