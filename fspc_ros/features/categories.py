"""The PointNet's top layers: how much an object, among its surroundings, is like each category.

The categories are the simulator's. None is ever shown: they are features, in which the back of a
chair behind a table lies near a whole chair, and a scrap of wall near neither.
"""

import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fspc_ros.features.inputs import DIAGONAL
from fspc_ros.features.pointnet import CellPointNet
from fspc_ros.geometry import observation
from fspc_ros.io.models import load_model
from fspc_ros.networks.layers import Linear, Network, mlp
from fspc_ros.networks.operations import Values, joined
from fspc_ros.networks.probabilities import softmax

SHIPPED_CATEGORIES = Path(__file__).with_name("categories.safetensors")

# A length enters the network shared between the two knots around it. In metres:
_ABOVE_FLOOR = (0, 0.12, 0.3, 0.45, 0.6, 0.75, 0.95, 1.2, 1.5, 1.9, 2.4)
_ABOVE_SENSOR = (-1.8, -1.4, -1, -0.6, -0.2, 0.2, 0.8)
_RANGES = (0.5, 1.5, 3, 6)
_LOG_SIDES = tuple(np.arange(-3, 1.3, 0.3).tolist())
SIZE_INPUTS = 3 * len(_LOG_SIDES)
FLOOR_INPUTS = 2 * len(_ABOVE_FLOOR)  # the first of the surroundings' inputs
STATE_INPUTS = observation.STATE.stop - observation.STATE.start  # the last
_INPUTS = (
    FLOOR_INPUTS + 2 * len(_ABOVE_SENSOR) + len(_RANGES) + 3 * observation.EDGE_KINDS + STATE_INPUTS
)
_SOFTENING = 1.5  # of the logits, as the network is surer than real objects warrant
_BARE_SHARE = 0.2  # of the answer without surroundings, so that an object is like its bare cloud
_LENGTH = 1.5  # of the features, beside shape features of length 1
# Diagonals in metres. Below the first, categories say little and fine shape says all.
_SMALLEST, _FULLY_COUNTED = 0.1, 0.5
# Measured on real objects of those two sizes, with one class taught: see `even_odds`.
_EVEN_ODDS = (0.86, 0.65)


class CategoryNet(Network):
    """`columns` (categories, features): a category counts by itself, and in its group."""

    columns: Any

    def __init__(self, categories: int, features: int) -> None:
        self.shape = mlp(CellPointNet.width + SIZE_INPUTS, 256)
        self.surroundings = mlp(_INPUTS, 128)
        self.both = mlp(256 + 128, 256)
        self.logits = Linear(256, categories)
        self.columns = np.zeros((categories, features), np.float32)

    def forward(self, shapes: Values, sizes: Values, surroundings: Values) -> Values:
        """Logits, from the PointNet's unprojected features and the two kinds of inputs below."""
        return self.logits_of(self.shape(joined(shapes, sizes)), surroundings)

    def logits_of(self, shape: Values, surroundings: Values) -> Values:
        return self.logits(self.both(joined(shape, self.surroundings(surroundings))))


class Categories:
    """A trained `CategoryNet`. It suits one PointNet's features, and one segmenter's states."""

    def __init__(self, tensors: dict[str, np.ndarray], metadata: dict[str, Any]) -> None:
        self.pointnet: str = metadata["pointnet"]  # the checksum of its file
        self.segmenter: int = metadata["segmenter"]
        self.reference = tensors.pop("reference").astype(np.float32)  # see `Encoder.reference`
        self.reference_classes = tensors.pop("reference_classes")
        self.dimension = tensors["columns"].shape[1]
        self.checksum = f"{zlib.crc32(tensors['logits.weight'].tobytes()):08x}"
        self._network = CategoryNet(*tensors["columns"].shape).load(tensors)

    def features(self, shapes: np.ndarray, sizes: np.ndarray, around: np.ndarray) -> np.ndarray:
        """(N, dimension): roots of probabilities, whose dot product says how far two agree."""
        context = surroundings_inputs(around, self.segmenter)
        shape = self._network.shape(joined(shapes, size_inputs(sizes)))
        logits = self._network.logits_of(
            np.vstack([shape, shape]), np.vstack([context, 0 * context])
        )
        seen, bare = np.split(softmax(logits / _SOFTENING), 2)
        shares = (seen + _BARE_SHARE * (bare - seen)) @ self._network.columns
        weight = np.interp(sizes[:, DIAGONAL], np.log([_SMALLEST, _FULLY_COUNTED]), (0, _LENGTH))
        return np.sqrt(shares / shares.sum(axis=1, keepdims=True)) * weight[:, None]


def even_odds(likeness: np.ndarray) -> np.ndarray:
    """The cosine to exemplars with these category features, from which kin outnumber strangers."""
    return np.interp(np.linalg.norm(likeness, axis=1), (0, _LENGTH), _EVEN_ODDS)


@cache
def load_categories(path: Path = SHIPPED_CATEGORIES) -> Categories:
    return Categories(*load_model(path, "categories"))


def size_inputs(sizes: np.ndarray) -> np.ndarray:
    return _at_knots(sizes[:, :3], _LOG_SIDES)


def surroundings_inputs(around: np.ndarray, segmenter: int) -> np.ndarray:
    """From surroundings (N, SURROUNDINGS). What is not known gives zeros."""
    floor, sensor = around[:, observation.FROM_FLOOR], around[:, observation.FROM_SENSOR]
    return joined(
        floor[:, :1] * _at_knots(floor[:, 1:], _ABOVE_FLOOR),
        sensor[:, :1] * _at_knots(sensor[:, 1:3], _ABOVE_SENSOR),
        sensor[:, :1] * _at_knots(sensor[:, 3:], _RANGES),
        np.sqrt(np.abs(around[:, observation.OUTLINE])),
        around[:, observation.STATE] * (around[:, [observation.SEGMENTER]] == segmenter),
    )


def _at_knots(values: np.ndarray, knots: Sequence[float]) -> np.ndarray:
    """(N, K) to (N, K * knots)."""
    steps = np.arange(len(knots), dtype=np.float32)
    places = np.interp(values, knots, steps).astype(np.float32)
    return np.maximum(1 - np.abs(places[..., None] - steps), 0).reshape(len(values), -1)
