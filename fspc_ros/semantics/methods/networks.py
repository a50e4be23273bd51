"""Networks that give every point of a block a class.

PointNet is by Qi et al. (CVPR 2017), DGCNN by Wang et al. (ACM TOG 2019). DGPointNet runs both, and
joins their per-point features ahead of one head.
"""

import torch
from torch import Tensor, nn

from fspc_ros.features.published import Alignment, orthogonality_penalty
from fspc_ros.networks.layers import Dense, mlp
from fspc_ros.networks.trainable import trainable

INPUTS = 7  # position, colour, and whether there is colour
_NEIGHBOURS = 20
_GLOBAL_WIDTH = 1024


class PointNetBranch(nn.Module):
    local_width = 64

    def __init__(self) -> None:
        super().__init__()
        self.turn_points, self.turn_features = trainable(Alignment(3)), trainable(Alignment(64))
        self.local, self.summary = (
            trainable(mlp(INPUTS, 64, 64)),
            trainable(mlp(64, 64, 128, _GLOBAL_WIDTH)),
        )

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Local features (B, N, 64), the block's (B, 1024), and the orthogonality penalty."""
        xyz = inputs[..., :3]
        local = self.local(torch.cat([xyz @ self.turn_points(xyz), inputs[..., 3:]], dim=2))
        turn = self.turn_features(local)
        local = local @ turn
        return local, self.summary(local).amax(1), orthogonality_penalty(turn)


class EdgeConvolution(nn.Module):
    """The greatest response among a point's edges, in a graph made anew from its features."""

    def __init__(self, inputs: int, *widths: int) -> None:
        super().__init__()
        self.edges = trainable(mlp(2 * inputs, *widths))

    def forward(self, values: Tensor, places: Tensor) -> Tensor:
        with torch.no_grad():
            closeness = 2 * places @ places.mT - places.square().sum(2)[:, None]
            nearest = closeness.topk(_NEIGHBOURS, sorted=False).indices
        others = values.gather(1, nearest.flatten(1)[..., None].expand(-1, -1, values.shape[2]))
        others = others.view(*nearest.shape, -1)
        own = values[:, :, None].expand_as(others)
        return self.edges(torch.cat([others - own, own], dim=3)).max(2).values


class DgcnnBranch(nn.Module):
    local_width = 192

    def __init__(self) -> None:
        super().__init__()
        layers = (
            EdgeConvolution(INPUTS, 64, 64),
            EdgeConvolution(64, 64, 64),
            EdgeConvolution(64, 64),
        )
        self.layers = nn.ModuleList(layers)
        self.summary = trainable(Dense(self.local_width, _GLOBAL_WIDTH))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """As `PointNetBranch`; with no alignment, its penalty is zero."""
        values, places, outputs = inputs, inputs[..., :3], []
        for layer in self.layers:
            values = places = layer(values, places)
            outputs.append(values)
        local = torch.cat(outputs, dim=2)
        return local, self.summary(local).amax(1), inputs.new_zeros(())


_BRANCHES: dict[str, tuple[type[PointNetBranch | DgcnnBranch], ...]] = {
    "pointnet": (PointNetBranch,),
    "dgcnn": (DgcnnBranch,),
    "dgpointnet": (PointNetBranch, DgcnnBranch),
}


class SceneNet(nn.Module):
    knows_color: Tensor

    def __init__(self, architecture: str, class_count: int) -> None:
        super().__init__()
        self.class_count = class_count
        kinds = _BRANCHES[architecture]
        self.branches = nn.ModuleList(kind() for kind in kinds)
        # One linear layer over local and global features side by side, in two halves: the global
        # half is then computed once a block, not once a point.
        self.from_local = nn.Linear(sum(kind.local_width for kind in kinds), 512, bias=False)
        self.from_global = nn.Linear(len(kinds) * _GLOBAL_WIDTH, 512, bias=False)
        self.norm = nn.BatchNorm1d(512)
        self.head = nn.Sequential(
            trainable(Dense(512, 256)), nn.Dropout(0.3), nn.Linear(256, class_count)
        )
        self.register_buffer("knows_color", torch.tensor(True))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (B, N, classes) for inputs (B, N, INPUTS), and the orthogonality penalty."""
        local, summary, penalties = zip(*(branch(inputs) for branch in self.branches), strict=True)
        joined = (
            self.from_local(torch.cat(local, 2)) + self.from_global(torch.cat(summary, 1))[:, None]
        )
        joined = self.norm(joined.flatten(0, 1)).relu().view_as(joined)
        return self.head(joined), torch.stack(penalties).sum()
