"""The one layer that our point networks are made of."""

from itertools import pairwise

import torch
from torch import Tensor, nn


class Dense(nn.Module):
    """Linear, batch norm and ReLU over the last axis, shared across all the others."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.norm: nn.Module = nn.BatchNorm1d(outputs)

    def forward(self, values: Tensor) -> Tensor:
        return self.norm(self.linear(values.flatten(0, -2))).relu_().view(*values.shape[:-1], -1)


def mlp(*widths: int) -> nn.Sequential:
    return nn.Sequential(*(Dense(inputs, outputs) for inputs, outputs in pairwise(widths)))


@torch.no_grad()
def fold_batch_norm(network: nn.Module) -> None:
    """Merge each batch norm into its linear layer. The network then serves for inference only."""
    network.eval().requires_grad_(False)
    for layer in list(network.modules()):
        if isinstance(layer, Dense) and isinstance(layer.norm, nn.BatchNorm1d):
            layer.linear = nn.utils.fuse_linear_bn_eval(layer.linear, layer.norm)
            layer.norm = nn.Identity()
