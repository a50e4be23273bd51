"""What one round of the segmenter should answer, and its loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from fspc_ros.segmentation.graph import PLANE_COSINE
from fspc_ros.segmentation.network import Round, RoundOutput, Structure
from fspc_ros.training.segmenter_scenes import FIRST_OBJECT, Example

_FEWEST_VOXELS = 20  # of an object that should be found


class Pack(NamedTuple):
    """The graphs of several scenes as one, with their targets."""

    parts: Tensor
    linked: Tensor
    links: Tensor
    structure: Tensor  # (P, len(Structure)): shares of the part's voxels
    whole: Tensor  # (P,)
    kinds: Tensor
    part_weights: Tensor
    same: Tensor  # (P, slots)
    link_weights: Tensor


def pack_of(examples: Sequence[Example], plan: Round) -> Pack:
    columns = [_graph_and_targets(example, plan) for example in examples]
    start = 0
    for _, linked, *_ in columns:
        linked += start
        start += len(linked)
    joined = (torch.from_numpy(np.concatenate(column)) for column in zip(*columns, strict=True))
    return Pack(*(column.half() if column.is_floating_point() else column for column in joined))


def _graph_and_targets(example: Example, plan: Round) -> tuple[np.ndarray, ...]:
    graph, part_of_patch = example.assembly.graph(plan), example.assembly.part_of_patch
    patches = np.arange(len(part_of_patch))
    membership = sparse.csr_matrix((np.ones(len(patches)), (part_of_patch, patches)))
    table = (membership @ example.owners).toarray()
    table = np.pad(table, ((0, 0), (0, max(0, FIRST_OBJECT - table.shape[1]))))
    owner, owned, voxels = table.argmax(axis=1), table.max(axis=1), table.sum(axis=1)
    structure = table[:, :FIRST_OBJECT] / voxels[:, None]
    structure[:, Structure.OBJECT] = 1 - structure.sum(axis=1)
    overlap = owned / (voxels + table.sum(axis=0)[owner] - owned)
    whole = ~example.is_scrap[owner] & (overlap > 0.5)

    other = graph.linked
    same = owner[:, None] == owner[other]
    # Walls merge only while they stay flat, or one part would wrap round the room.
    same &= (owner != Structure.WALL)[:, None] | (graph.links[..., PLANE_COSINE] > 0.9)
    # A mistake matters more on a large part, and little between two pieces of structure.
    weights = np.sqrt(np.minimum(voxels, 600) / _FEWEST_VOXELS)
    is_object = owner >= FIRST_OBJECT
    link_weights = np.minimum(weights[:, None], weights[other])
    link_weights *= np.where(is_object[:, None] | is_object[other], 1.0, 0.2)
    link_weights *= other != np.arange(len(other))[:, None]
    # A scan has ten times the parts of a frame, and should not count ten times as much.
    share = 10 / np.sqrt(len(owner) + 50)
    kinds = example.kind_of_owner[owner]
    return (
        *graph,
        structure,
        1.0 * whole,
        kinds,
        share * weights,
        1.0 * same,
        share * link_weights,
    )


def round_loss(output: RoundOutput, kinds: Tensor, pack: Pack, is_last: bool) -> Tensor:
    structure = cross_entropy(output.structure.float(), pack.structure.float(), reduction="none")
    structure = structure + (0.6 if is_last else 0.25) * cross_entropy(
        kinds, pack.kinds, reduction="none"
    )
    whole = _binary_loss(output.wholeness, pack.whole)
    parts = _weighted_mean(structure + whole * (2.0 if is_last else 0.5), pack.part_weights)
    links = _weighted_mean(_binary_loss(output.affinity, pack.same), pack.link_weights)
    return parts + links if is_last else 0.4 * parts + links


def _binary_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits.float(), targets.float(), reduction="none")


def _weighted_mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / (weights.sum(dtype=torch.float32) + 1e-6)
