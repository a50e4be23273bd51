"""PointNet as published: Qi, Su, Mo and Guibas, CVPR 2017."""

from typing import TYPE_CHECKING

import numpy as np

from fspc_ros.networks.layers import Linear, Network, mlp
from fspc_ros.networks.operations import Values, largest

if TYPE_CHECKING:
    from torch import Tensor


class Alignment(Network):
    """A small PointNet that predicts a matrix (B, width, width), at first the identity."""

    def __init__(self, width: int) -> None:
        self.points = mlp(width, 64, 128, 1024)
        self.pooled = mlp(1024, 512, 256)
        self.matrix = Linear(256, width * width, start=np.eye(width).ravel())

    def forward(self, points: Values) -> Values:
        width = points.shape[-1]
        return self.matrix(self.pooled(largest(self.points(points)))).reshape(-1, width, width)


def orthogonality_penalty(matrices: "Tensor") -> "Tensor":
    """The mean of |I - AA'|^2 over matrices A (B, width, width)."""
    identity = matrices.new_ones(matrices.shape[-1]).diag()
    return (identity - matrices @ matrices.mT).square().sum((1, 2)).mean()


class PublishedPointNet(Network):
    """Points (B, 1024, 3) in the unit sphere to the 1,024 features after max pooling."""

    width = summary = 1024

    def __init__(self) -> None:
        self.align_points = Alignment(3)
        self.lower = mlp(3, 64, 64)
        self.align_features = Alignment(64)
        self.upper = mlp(64, 64, 128, self.width)

    def forward(self, points: Values, sizes: Values, sized: Values | float) -> Values:
        """It never sees the sizes, which only the encoder's last columns carry."""
        return self._features_and_alignment(points)[0]

    def regularised(self, points: "Tensor") -> tuple["Tensor", "Tensor"]:
        """The features, and the penalty on the feature alignment."""
        features, matrix = self._features_and_alignment(points)
        return features, orthogonality_penalty(matrix)

    def _features_and_alignment(self, points: Values) -> tuple[Values, Values]:
        local = self.lower(points @ self.align_points(points))
        matrix = self.align_features(local)
        return largest(self.upper(local @ matrix)), matrix
