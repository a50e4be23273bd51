"""The learned part of the segmenter: a graph network for each round, and one that finds up."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from fspc_ros.io.models import load_model, save_model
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
    """Logits, and the state that the next round starts from."""

    state: Tensor  # (P, width)
    structure: Tensor  # (P, len(Structure))
    wholeness: Tensor  # (P,): the part covers one object well
    affinity: Tensor  # (P, slots): both parts are of one object


class Exchange(nn.Module):
    """A message (P, slots, width) along each link, from the two parts and the link's features."""

    def __init__(self, width: int, link_width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width)
        self.other = nn.Linear(width, width, bias=False)
        self.link = nn.Linear(link_width, width, bias=False)

    def forward(self, state: Tensor, linked: Tensor, links: Tensor) -> Tensor:
        messages = self.other(state).index_select(0, linked.view(-1))
        messages.addmm_(links, self.link.weight.T.to(links.dtype))
        return messages.view(*linked.shape, -1).add_(self.own(state)[:, None]).relu_()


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

    def forward(self, parts: Tensor, linked: Tensor, links: Tensor) -> Verdict:
        """`parts` holds each part's features, then the state inherited from the round before."""
        state = _normalised(self.parts(parts))
        links = self.links(links.flatten(0, 1)).relu_()
        for exchange, update in zip(self.exchanges, self.updates, strict=True):
            messages = exchange(state, linked, links)
            gathered = torch.cat([state, messages.amax(1), messages.sum(1) / 4], dim=1)
            state = _normalised(state + update(gathered))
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
    """On the CPU: the graphs are too small to repay a transfer in every round."""
    tensors, _ = load_model(path, "segmenter")
    network = SegmenterNet()
    network.load_state_dict({name: torch.tensor(value) for name, value in tensors.items()})
    return network.eval().requires_grad_(False)


def _mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


def _normalised(state: Tensor) -> Tensor:
    return layer_norm(state, state.shape[-1:])
