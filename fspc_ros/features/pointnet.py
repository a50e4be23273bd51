"""The shipped PointNet: shared MLPs, pooled first within cells and then over the object."""

from typing import Any

import numpy as np

from fspc_ros.features.inputs import CELL, CHANNELS, DIAGONAL, PLACE
from fspc_ros.networks.layers import Network, mlp
from fspc_ros.networks.operations import Values, joined, largest, mean, rectified

_MEASURED = (0, 1, 2, DIAGONAL)  # Among the log sizes; first come the box's sides.
_KNOTS = np.arange(-4.5, 1.6, 0.5, dtype=np.float32)  # Log metres: 1 cm to 4.5 m.


class CellPointNet(Network):
    """`network_inputs` to features, of which the last `summary` are what the losses shape.

    The pooled features before them are less specialised, and the projection draws on both.
    """

    summary = 384
    width = 2 * 384 + summary

    def __init__(self) -> None:
        self.points = mlp(CHANNELS, 48, 64)
        self.cells = mlp(64 + PLACE, 128, 384)
        self.whole = mlp(2 * 384 + len(_MEASURED) * len(_KNOTS), self.summary)
        self._knots: Any = _KNOTS  # An attribute, so that it becomes a tensor with the rest.

    def forward(self, samples: Values, sizes: Values, sized: Values | float) -> Values:
        """`sized` is 1, or 0 to hide the sizes; it may differ by object, as (B, 1)."""
        cells = samples.reshape(-1, CELL, CHANNELS)
        cells = joined(largest(self.points(cells)), mean(cells)[:, :PLACE])
        cells = self.cells(cells.reshape(len(samples), -1, cells.shape[-1]))
        pooled = joined(largest(cells), 3 * mean(cells))
        return joined(pooled, self.whole(joined(pooled, self._size_bins(sizes) * sized)))

    def _size_bins(self, sizes: Values) -> Values:
        """Each size shared between the two knots around it."""
        gaps = sizes[:, _MEASURED, None].clip(-4.5, 1.5) - self._knots
        return rectified(2 - 4 * abs(gaps)).reshape(len(sizes), -1)
