"""A network as a torch module, for training and the GPU. It runs the same `forward` on tensors."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fspc_ros.networks.layers import NORM_EPSILON, Dense, Linear, Network, Weights


def trainable(network: Network) -> Any:
    """An `nn.Module` that is also of the network's class, with its weights if it has any."""
    if network.weights is None:
        return _module(network)
    with torch.random.fork_rng(devices=[]):  # Loading must not disturb the caller's seed.
        module = _module(network)
    module.load_state_dict({name: torch.tensor(value) for name, value in network.weights.items()})
    return module.eval()


def weights_of(module: Any) -> Weights:
    """For `Network.load`, and for model files."""
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


@torch.no_grad()
def fold_batch_norm(module: nn.Module) -> None:
    """Merge each batch norm into its linear layer. The module then serves for inference only."""
    module.eval().requires_grad_(False)
    for layer in list(module.modules()):
        if isinstance(layer, _Dense) and isinstance(layer.norm, nn.BatchNorm1d):
            layer.linear = nn.utils.fuse_linear_bn_eval(layer.linear, layer.norm)
            layer.norm = nn.Identity()


class _Linear(nn.Linear):
    def __init__(self, layer: Linear) -> None:
        super().__init__(layer.inputs, layer.outputs, layer.has_bias)
        self.rectified = layer.rectified
        if layer.start is not None:
            nn.init.zeros_(self.weight)
            self.bias = nn.Parameter(torch.tensor(layer.start, dtype=torch.float32))

    def forward(self, values: Tensor) -> Tensor:
        sums = super().forward(values)
        return sums.relu_() if self.rectified else sums


class _Dense(nn.Module):
    def __init__(self, layer: Dense) -> None:
        super().__init__()
        self.linear = nn.Linear(layer.inputs, layer.outputs, bias=False)
        self.norm: nn.Module = nn.BatchNorm1d(layer.outputs, NORM_EPSILON)

    def forward(self, values: Tensor) -> Tensor:
        return self.norm(self.linear(values.flatten(0, -2))).relu_().view(*values.shape[:-1], -1)


def _module(network: Network) -> nn.Module:
    if isinstance(network, Linear):
        return _Dense(network) if isinstance(network, Dense) else _Linear(network)
    # The network's methods, with torch's way of calling, so that hooks run.
    kind = type(network)
    module: nn.Module = object.__new__(
        type(kind.__name__, (kind, nn.Module), {"__call__": nn.Module.__call__})
    )
    nn.Module.__init__(module)
    for name, part in vars(network).items():
        if isinstance(part, np.ndarray):
            module.register_buffer(name, torch.tensor(part), persistent=not name.startswith("_"))
        elif name != "weights":
            setattr(module, name, _module(part) if isinstance(part, Network) else part)
    return module
