"""After the network is trained: fit its projection, and score it on objects it has not seen."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from fspc_ros.features.model import EncoderModel, Reference
from fspc_ros.training.views import Views

_FITTED_PAIRS = 6000
_REFERENCE_OBJECTS = 800
_SHRINKAGE = 3.0  # Of the mean variance, added in every direction before whitening.
_BATCH = 64


@torch.no_grad()
def fit_projection(model: EncoderModel, views: Views) -> None:
    """Shrink the directions in which views of one object differ; keep the widest that remain."""
    count, each = views.inputs.shape[:2]
    objects, view = np.divmod(_spread(count * each, _FITTED_PAIRS), each)
    pairs = (view, (view + each // 2) % each)
    for use_size in (False, True):
        first, last = (_unprojected(model, views, objects, side, use_size) for side in pairs)
        centre = (first + last).mean(0) / 2
        centred = torch.cat([first, last]) - centre
        if model.architecture.whitened:
            projection = _whitening(centred, first - last, model.dimension)
            lengths = (centred @ projection).square().sum(1)
        else:
            projection, lengths = centred.new_ones(()), centred.square().sum(1)
        model.centre[int(use_size)] = centre
        model.projection[int(use_size)] = projection / lengths.mean().sqrt().clamp(min=1e-6)


def _whitening(centred: Tensor, differences: Tensor, kept: int) -> Tensor:
    variances, axes = torch.linalg.eigh((differences.T @ differences).double())
    whiten = axes * (variances + _SHRINKAGE * variances.mean() + 1e-9).rsqrt()
    whitened = centred.double() @ whiten
    return (whiten @ torch.linalg.eigh(whitened.T @ whitened).eigenvectors[:, -kept:]).float()


@torch.no_grad()
def reference_of(model: EncoderModel, views: Views) -> Reference:
    objects = _spread(len(views.classes), _REFERENCE_OBJECTS)
    shapes = [
        torch.cat([model(*batch, use_size) for batch in _batches(model, views, objects, 0)])
        for use_size in (False, True)
    ]
    stacked = torch.stack(shapes).cpu().numpy()
    return Reference(stacked, views.sizes[objects, 0], views.classes[objects])


@torch.no_grad()
def few_shot_accuracy(model: EncoderModel, taught: Views, asked: Views, shots: int = 5) -> float:
    """The share of `asked` objects nearest to the mean of `shots` taught ones of their class."""
    members = [np.flatnonzero(taught.classes == k)[:shots] for k in range(len(taught.names))]
    summary = slice(-model.network.summary, None)  # The rest is noisy until it is whitened.
    support = _unprojected(model, taught, np.concatenate(members), 0, True)[:, summary]
    centre = support.mean(0)
    groups = normalize(support - centre).split([len(group) for group in members])
    prototypes = normalize(torch.stack([group.mean(0) for group in groups]))
    objects = _spread(len(asked.classes), _REFERENCE_OBJECTS)
    queries = _unprojected(model, asked, objects, 0, True)[:, summary] - centre
    answers = np.array(taught.names)[(queries @ prototypes.T).argmax(1).cpu().numpy()]
    return float(np.mean(answers == np.array(asked.names)[asked.classes[objects]]))


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _unprojected(
    model: EncoderModel, views: Views, objects: np.ndarray, view: np.ndarray | int, use_size: bool
) -> Tensor:
    batches = _batches(model, views, objects, view)
    return torch.cat([model.unprojected(*batch, use_size) for batch in batches])


def _batches(
    model: EncoderModel, views: Views, objects: np.ndarray, view: np.ndarray | int
) -> Iterator[tuple[Tensor, Tensor]]:
    device = model.centre.device
    for start in range(0, len(objects), _BATCH):
        part = tuple(index[start : start + _BATCH] for index in np.broadcast_arrays(objects, view))
        inputs = torch.from_numpy(views.inputs[part]).to(device) * views.step
        yield inputs, torch.from_numpy(views.sizes[part]).to(device)
