"""PointNet (Qi et al., 2017) as it is usually written in torch. Untrained: only its time counts."""

import numpy as np
import torch
from torch import Tensor, nn

POINTS = 1024
_BATCH = 4  # The quickest of 1 to 16, on our CPU.


def _convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv1d(inputs, outputs, 1), nn.BatchNorm1d(outputs), nn.ReLU())


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU())


class _MaxOverPoints(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return values.amax(dim=2)


def _pooled(inputs: int) -> nn.Module:
    layers = _convolution(inputs, 64), _convolution(64, 128), _convolution(128, 1024)
    return nn.Sequential(*layers, _MaxOverPoints())


def _head(outputs: int) -> nn.Module:
    return nn.Sequential(_dense(1024, 512), _dense(512, 256), nn.Linear(256, outputs))


class TNet(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.predict = nn.Sequential(_pooled(channels), _head(channels**2))

    def forward(self, values: Tensor) -> Tensor:
        identity = torch.eye(values.shape[1])
        return torch.bmm(identity + self.predict(values).view(-1, *identity.shape), values)


def pointnet() -> nn.Module:
    """(B, 3, POINTS) to (B, 1024)."""
    return nn.Sequential(TNet(3), _convolution(3, 64), _convolution(64, 64), TNet(64), _pooled(64))


def as_batch(clouds: list[np.ndarray]) -> Tensor:
    picks = [cloud[np.linspace(0, len(cloud) - 1, POINTS).astype(int)] for cloud in clouds]
    points = torch.tensor(np.array(picks, np.float32))
    points -= points.mean(1, keepdim=True)
    return (points / points.norm(dim=2).amax(1)[:, None, None]).transpose(1, 2)


class StockEncoder:
    def __init__(self) -> None:
        self._network = pointnet().eval()

    def __call__(self, clouds: list[np.ndarray]) -> np.ndarray:
        with torch.inference_mode():
            return torch.cat([self._network(x) for x in as_batch(clouds).split(_BATCH)]).numpy()


class StockTrainer:
    """A call is one step of Adam, on a batch that is ready."""

    def __init__(self, clouds: list[np.ndarray], classes: np.ndarray) -> None:
        self._points, self._classes = as_batch(clouds), torch.tensor(classes)
        self._network = nn.Sequential(pointnet(), _head(int(classes.max()) + 1))
        self._optimizer = torch.optim.Adam(self._network.parameters())

    def __call__(self, _: object) -> None:
        self._optimizer.zero_grad()
        nn.functional.cross_entropy(self._network(self._points), self._classes).backward()
        self._optimizer.step()
