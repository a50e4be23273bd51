"""The baseline for few-label methods: the published PointNet, fully supervised."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from fspc_ros.features.published import PublishedPointNet
from fspc_ros.features.sampling import MAX_POINTS, pack
from fspc_ros.networks.layers import mlp
from fspc_ros.networks.trainable import trainable
from fspc_ros.training.loop import train

_BATCH = 32
_PENALTY_WEIGHT = 0.001
# Each step sees another subset of a cloud: four times cheaper than all points, and an augmentation.
_TRAINING_POINTS = 256


def supervised_predictions(
    clouds: Sequence[np.ndarray],
    labels: np.ndarray,
    queries: Sequence[np.ndarray],
    steps: int,
    device: str,
    seed: int = 0,
    progress: str | None = None,
) -> np.ndarray:
    """Train from scratch on the labelled clouds, and name the queries."""
    names, classes = np.unique(labels, return_inverse=True)
    points, targets = _in_unit_sphere(clouds).to(device), torch.tensor(classes, device=device)
    torch.manual_seed(seed)
    body = trainable(PublishedPointNet())
    head = nn.Sequential(
        trainable(mlp(body.width, 512, 256)), nn.Dropout(0.3), nn.Linear(256, len(names))
    )

    def batch_loss(rng: np.random.Generator) -> Tensor:
        rows = torch.tensor(rng.integers(len(points), size=_BATCH), device=device)
        subset = torch.tensor(rng.permutation(MAX_POINTS)[:_TRAINING_POINTS], device=device)
        features, penalty = body.regularised(_augmented(points[rows][:, subset]))
        return cross_entropy(head(features), targets[rows]) + _PENALTY_WEIGHT * penalty

    def sum_over_subsets(batch: Tensor) -> Tensor:
        subsets = batch.unflatten(1, (_TRAINING_POINTS, -1)).unbind(2)
        return torch.stack([head(body.regularised(subset)[0]) for subset in subsets]).sum(0)

    model = nn.ModuleList([body, head]).to(device)
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm1d):
            # The running statistics must catch up with the weights in a short run too.
            layer.momentum = float(np.clip(8 / steps, 0.1, 1))
    train(model, batch_loss, steps, learning_rate=1e-3, seed=seed, progress=progress)
    with torch.no_grad():
        batches = _in_unit_sphere(queries).to(device).split(_BATCH)
        logits = torch.cat([sum_over_subsets(batch) for batch in batches])
    return names[logits.argmax(1).cpu().numpy()]


def _in_unit_sphere(clouds: Sequence[np.ndarray]) -> Tensor:
    points = torch.from_numpy(pack(clouds)[0])
    return points / points.norm(dim=2).amax(1).clamp(min=1e-9)[:, None, None]


def _augmented(points: Tensor) -> Tensor:
    stretch = 1 + 0.1 * (2 * torch.rand_like(points[:, :1]) - 1)
    return points * stretch + 0.01 * torch.randn_like(points)
