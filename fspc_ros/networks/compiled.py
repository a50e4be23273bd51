"""Running a trained network on NumPy arrays, without torch's cost a call or its threads.

A network is written once, from linear layers and `operations`. Its compiled copy runs the same
`forward`, with a kernel in the place of each layer.
"""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from torch import nn

from fspc_ros.networks.layers import Dense
from fspc_ros.networks.matmul import Affine

Network = TypeVar("Network", bound=nn.Module)
Step = Callable[[np.ndarray], np.ndarray]


def compiled(network: Network) -> Network:
    """A copy that takes and gives arrays. Call `fold_batch_norm` first, if it has any."""
    twin = copy.copy(network)
    # Plain attributes hide the modules and buffers of the same name.
    vars(twin).update((name, _compiled_part(part)) for name, part in network.named_children())
    vars(twin).update((name, value.numpy()) for name, value in network.named_buffers(recurse=False))
    return twin


def _compiled_part(part: nn.Module) -> Any:
    if isinstance(part, nn.Linear):
        return _affine(part, rectified=False)
    if isinstance(part, Dense):
        return _affine(part.linear, rectified=True)
    if isinstance(part, nn.ModuleList):
        return [_compiled_part(each) for each in part]
    if isinstance(part, nn.Sequential):
        return partial(_in_turn, _fused(list(part)))
    return compiled(part)


def _fused(layers: list[nn.Module]) -> list[Step]:
    """Each ReLU becomes part of the linear layer before it."""
    steps: list[Step] = []
    for layer, after in zip(layers, [*layers[1:], None], strict=True):
        if isinstance(layer, nn.Linear):
            steps.append(_affine(layer, rectified=isinstance(after, nn.ReLU)))
        elif not isinstance(layer, nn.ReLU):
            steps.append(_compiled_part(layer))
    return steps


def _in_turn(steps: list[Step], values: np.ndarray) -> np.ndarray:
    for step in steps:
        values = step(values)
    return values


def _affine(layer: nn.Linear, rectified: bool) -> Affine:
    bias = None if layer.bias is None else layer.bias.numpy(force=True)
    return Affine(layer.weight.numpy(force=True).T, bias, rectified)
