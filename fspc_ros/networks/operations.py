"""What a network does between its layers, to arrays or to tensors. Only tensors load torch."""

from typing import TYPE_CHECKING, TypeVar

import numpy as np

from fspc_ros.geometry.jit import f32, finite_kernel

if TYPE_CHECKING:
    from torch import Tensor

Values = TypeVar("Values", "Tensor", np.ndarray)

_LONG_GROUP = 64  # beyond it, torch's gradient is cheaper through the index of the largest


def joined(*parts: Values) -> Values:
    """Side by side, along the last axis."""
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts, -1)
    import torch

    return torch.cat(parts, -1)


def rectified(values: Values) -> Values:
    """ReLU, in place."""
    return np.maximum(values, 0, out=values) if isinstance(values, np.ndarray) else values.relu_()


def largest(groups: Values) -> Values:
    """(B, n, C) to (B, C)."""
    if isinstance(groups, np.ndarray):
        return _largest(groups)
    return groups.max(1).values if groups.shape[1] > _LONG_GROUP else groups.amax(1)


def mean(groups: Values) -> Values:
    """(B, n, C) to (B, C)."""
    return _mean(groups) if isinstance(groups, np.ndarray) else groups.mean(1)


def normalised(rows: Values) -> Values:
    """Each row (N, C) with a mean of 0 and a variance of 1."""
    if isinstance(rows, np.ndarray):
        return _normalised(rows)
    from torch.nn.functional import layer_norm

    return layer_norm(rows, rows.shape[-1:])


def along_links(links: Values, own: Values, other: Values, linked: Values) -> Values:
    """ReLU of `links[i, slot] + own[i] + other[linked[i, slot]]`. It overwrites `links`."""
    if isinstance(links, np.ndarray):
        _add_ends(links, own, other, linked)
        return links
    others = other.index_select(0, linked.view(-1)).view_as(links)
    return links.add_(others).add_(own[:, None]).relu_()


@finite_kernel
def _largest(groups: np.ndarray) -> np.ndarray:
    found = np.full((len(groups), groups.shape[2]), -1e30, np.float32)
    for i in range(len(groups)):
        for member in range(groups.shape[1]):
            for column in range(groups.shape[2]):
                value = groups[i, member, column]
                found[i, column] = max(value, found[i, column])
    return found


@finite_kernel
def _mean(groups: np.ndarray) -> np.ndarray:
    found = np.zeros((len(groups), groups.shape[2]), np.float32)
    for i in range(len(groups)):
        for member in range(groups.shape[1]):
            for column in range(groups.shape[2]):
                found[i, column] += groups[i, member, column] / f32(groups.shape[1])
    return found


@finite_kernel
def _normalised(rows: np.ndarray) -> np.ndarray:
    found, width = np.empty_like(rows), rows.shape[1]
    for i in range(len(rows)):
        middle = variance = f32(0)
        for column in range(width):
            middle += rows[i, column] / f32(width)
        for column in range(width):
            variance += (rows[i, column] - middle) ** 2 / f32(width)
        for column in range(width):
            found[i, column] = (rows[i, column] - middle) / np.sqrt(variance + f32(1e-5))
    return found


@finite_kernel
def _add_ends(links: np.ndarray, own: np.ndarray, other: np.ndarray, linked: np.ndarray) -> None:
    for i in range(len(links)):
        for slot in range(links.shape[1]):
            end = linked[i, slot]
            for column in range(links.shape[2]):
                value = links[i, slot, column] + own[i, column] + other[end, column]
                links[i, slot, column] = max(value, f32(0))
