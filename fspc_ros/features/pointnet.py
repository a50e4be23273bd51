"""The shipped PointNet: shared MLPs, pooled first within cells and then over the object."""

import torch
from torch import Tensor, nn

from fspc_ros.features.inputs import CELL, CHANNELS, DIAGONAL, PLACE
from fspc_ros.features.layers import mlp

_MEASURED = (0, 1, 2, DIAGONAL)  # Among the log sizes; first come the box's sides.
_KNOTS = torch.arange(-4.5, 1.6, 0.5)  # Log metres: 1 cm to 4.5 m.


class CellPointNet(nn.Module):
    """`network_inputs` to features, of which the last `summary` are what the losses shape.

    The pooled features before them are less specialised, and the projection draws on both.
    """

    summary = 384
    width = 2 * 384 + summary
    knots: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.points = mlp(CHANNELS, 48, 64)
        self.cells = mlp(64 + PLACE, 128, 384)
        self.whole = mlp(2 * 384 + len(_MEASURED) * len(_KNOTS), self.summary)
        self.register_buffer("knots", _KNOTS.clone(), persistent=False)

    def forward(self, samples: Tensor, sizes: Tensor, sized: Tensor | float) -> Tensor:
        """`sized` is 1, or 0 to hide the sizes; it may differ by object, as (B, 1)."""
        samples = samples.unflatten(1, (-1, CELL))
        places = samples[..., :PLACE].mean(2)
        cells = self.cells(torch.cat([self.points(samples).amax(2), places], 2))
        pooled = torch.cat([cells.amax(1), 3 * cells.mean(1)], 1)
        whole = self.whole(torch.cat([pooled, self._size_bins(sizes) * sized], 1))
        return torch.cat([pooled, whole], 1)

    def _size_bins(self, sizes: Tensor) -> Tensor:
        """Each size shared between the two knots around it."""
        gaps = sizes[:, _MEASURED, None].clamp(-4.5, 1.5) - self.knots
        return (2 - 4 * gaps.abs()).relu().flatten(1)
