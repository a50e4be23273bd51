"""What the two encoders are trained to do, on batches drawn from prepared views."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from fspc_ros.features.model import EncoderModel
from fspc_ros.features.published import PublishedPointNet
from fspc_ros.networks.layers import mlp
from fspc_ros.networks.trainable import trainable
from fspc_ros.training.views import Views

_OBJECT_TEMPERATURE, _CLASS_TEMPERATURE = 0.1, 0.08
_SCALE_JITTER = 0.15  # Of the log size, so that a kind is not tied to one exact size.
_ORTHOGONALITY_WEIGHT = 0.001  # As published.


class Objective(nn.Module):
    """A `trainable` model with the layers that only training needs. A call gives a batch's loss."""

    def __init__(self, model: EncoderModel, views: Views, batch: int, device: str) -> None:
        super().__init__()
        self.model, self.device, self.step = model, torch.device(device), views.step
        self.inputs, self.sizes, self.classes = (
            torch.from_numpy(array).to(device)
            for array in (views.inputs, views.sizes, views.classes)
        )
        self.batch = batch

    def _draw(self, rng: np.random.Generator, views: int) -> tuple[Tensor, Tensor, Tensor]:
        """Inputs, sizes and classes of some objects, then of another view of each, and so on."""
        count, kept = self.inputs.shape[:2]
        objects = rng.choice(count, min(self.batch, count), replace=False)
        turns = rng.random((kept, len(objects))).argsort(axis=0)[:views]
        picks = torch.from_numpy(np.stack([np.tile(objects, views), turns.ravel()]))
        which, view = picks.to(self.device, non_blocking=True)
        return self.inputs[which, view] * self.step, self.sizes[which, view], self.classes[which]

    def _mixed_precision(self) -> torch.autocast:
        """Bfloat16 where the hardware has it; emulated, it is slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = torch.cpu._is_avx512_bf16_supported()
        return torch.autocast(self.device.type, torch.bfloat16, enabled=native)


class Contrast(Objective):
    """Tell each object's other view from all the rest, and name its class.

    The first keeps the detail that separates kinds never seen; the second teaches which
    differences do not matter.
    """

    def __init__(self, model: EncoderModel, views: Views, batch: int, device: str) -> None:
        super().__init__(model, views, batch, device)
        summary = model.network.summary
        self.deeper = trainable(mlp(summary, summary))
        self.identity = nn.Sequential(trainable(mlp(summary, summary)), nn.Linear(summary, 128))
        self.kind = nn.Linear(summary, 256, bias=False)
        self.prototypes = nn.Parameter(torch.randn(len(views.names), 256) / 28)

    def forward(self, rng: np.random.Generator) -> Tensor:
        inputs, sizes, classes = self._draw(rng, 2)
        count, network = len(inputs) // 2, self.model.network
        # Size is hidden from half the objects, so that one network serves with and without it.
        sized = (torch.rand(count, 1, device=self.device) < 0.5 * self.model.metric).repeat(2, 1)
        sizes = sizes + _SCALE_JITTER * torch.randn(count, 1, device=self.device).repeat(2, 1)
        with self._mixed_precision():
            summary = self.deeper(network(inputs, sizes, sized)[:, -network.summary :])
            identity, kind = self.identity(summary), self.kind(summary)
        identity, kind = normalize(identity.float()), normalize(kind.float())
        alike = (identity @ identity.T / _OBJECT_TEMPERATURE).fill_diagonal_(-torch.inf)
        partners = torch.arange(2 * count, device=self.device).roll(count)
        named = kind @ normalize(self.prototypes).T / _CLASS_TEMPERATURE
        return cross_entropy(alike, partners) + cross_entropy(named, classes, label_smoothing=0.1)


class Classification(Objective):
    """The published recipe: name the class, and keep the feature alignment near orthogonal."""

    def __init__(self, model: EncoderModel, views: Views, batch: int, device: str) -> None:
        super().__init__(model, views, batch, device)
        self.head = nn.Sequential(
            trainable(mlp(model.network.width, 512, 256)),
            nn.Dropout(0.3),
            nn.Linear(256, len(views.names)),
        )

    def forward(self, rng: np.random.Generator) -> Tensor:
        points, _, classes = self._draw(rng, 1)
        assert isinstance(self.model.network, PublishedPointNet)
        with self._mixed_precision():
            features, penalty = self.model.network.regularised(points)
            return cross_entropy(self.head(features), classes) + _ORTHOGONALITY_WEIGHT * penalty
