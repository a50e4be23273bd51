"""PointNet as published: Qi, Su, Mo and Guibas, CVPR 2017."""

import torch
from torch import Tensor, nn

from fspc_ros.features.layers import mlp


class Alignment(nn.Module):
    """A small PointNet that predicts a matrix (B, width, width), at first the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.points = mlp(width, 64, 128, 1024)
        self.pooled = mlp(1024, 512, 256)
        self.matrix = nn.Linear(256, width * width)
        nn.init.zeros_(self.matrix.weight)
        self.matrix.bias = nn.Parameter(torch.eye(width).flatten())

    def forward(self, points: Tensor) -> Tensor:
        width = points.shape[-1]
        return self.matrix(self.pooled(self.points(points).max(1).values)).view(-1, width, width)


def orthogonality_penalty(matrices: Tensor) -> Tensor:
    """The mean of |I - AA'|^2 over matrices A (B, width, width)."""
    identity = torch.eye(matrices.shape[-1], device=matrices.device)
    return (identity - matrices @ matrices.mT).square().sum((1, 2)).mean()


class PublishedPointNet(nn.Module):
    """Points (B, 1024, 3) in the unit sphere to the 1,024 features after max pooling."""

    width = summary = 1024

    def __init__(self) -> None:
        super().__init__()
        self.align_points = Alignment(3)
        self.lower = mlp(3, 64, 64)
        self.align_features = Alignment(64)
        self.upper = mlp(64, 64, 128, self.width)

    def forward(self, points: Tensor, sizes: Tensor, sized: Tensor | float) -> Tensor:
        """It never sees the sizes, which only the encoder's last columns carry."""
        return self.regularised(points)[0]

    def regularised(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The features, and the penalty on the feature alignment."""
        local = self.lower(points @ self.align_points(points))
        matrix = self.align_features(local)
        return self.upper(local @ matrix).max(1).values, orthogonality_penalty(matrix)
