"""Training the category layers on the segmenter's own boxes. The PointNet below them is fixed."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track
from torch import Tensor
from torch.nn.functional import cross_entropy, dropout, nll_loss

from fspc_ros.features import categories
from fspc_ros.features.encoder import Encoder
from fspc_ros.io.models import save_model
from fspc_ros.networks.trainable import trainable, weights_of
from fspc_ros.segmentation.network import load_network
from fspc_ros.simulation.labels import CLASSES
from fspc_ros.training.loop import train
from fspc_ros.training.room_objects import SCRAP, room_objects

_ROOMS, _STEPS, _BATCH = 1200, 7000, 256
_HELD_OUT = 0.04  # of the rooms
_REFERENCE_OBJECTS = 800
# Users draw the lines between these differently, so a mistake within a group costs less.
_GROUPS = (
    ("chair", "armchair", "stool", "bench"),
    ("table", "coffee_table", "desk"),
    ("cabinet", "wardrobe", "wall_cabinet", "dresser", "night_stand", "counter"),
    ("bookshelf", "rack", "wall_shelf"),
    ("lamp", "floor_lamp", "ceiling_light"),
    ("monitor", "television"),
    ("carton", "package", "basket"),
    ("curtain", "towel"),
)
_FRAGMENT_WEIGHT = 0.4
_DROPOUT, _STATE_NOISE = 0.3, 0.3
# How often an input is hidden, so that bare clouds, unseen floors and older banks' states work.
_BARE, _WITHOUT_STATE, _WITHOUT_FLOOR = 0.2, 0.3, 0.15


class Boxes(NamedTuple):
    """One row a box."""

    shapes: np.ndarray  # the PointNet's unprojected features
    sizes: np.ndarray
    surroundings: np.ndarray
    classes: np.ndarray
    is_whole: np.ndarray


def train_shipped_categories(
    path: Path,
    encoder: Path,
    segmenter: Path,
    meshes: Path | None,
    seed: int = 0,
    effort: float = 1.0,
) -> dict[str, float]:
    """Write the weights for this encoder and segmenter, and return their held-out figures."""
    rooms = max(round(effort * _ROOMS), 2)
    made = Parallel(torch.get_num_threads() if rooms > 50 else 1, return_as="generator")(
        delayed(boxes_of)((seed + 3, room), encoder, segmenter, meshes) for room in range(rooms)
    )
    by_room = list(track(made, "Simulating rooms", rooms, console=Console(stderr=True)))
    return fit_categories(path, by_room, encoder, segmenter, max(round(effort * _STEPS), 4), seed)


def boxes_of(seed: tuple[int, int], encoder: Path, segmenter: Path, meshes: Path | None) -> Boxes:
    objects, classes, is_whole = zip(*room_objects(seed, meshes, segmenter), strict=True)
    shapes, sizes = Encoder(encoder, "cpu").unprojected([each.points for each in objects], True)
    around = np.array([each.surroundings for each in objects])
    return Boxes(shapes.astype(np.float16), sizes, around, np.array(classes), np.array(is_whole))


def fit_categories(
    path: Path, by_room: list[Boxes], encoder: Path, segmenter: Path, steps: int, seed: int
) -> dict[str, float]:
    apart = 1 + int(_HELD_OUT * len(by_room))
    held_out, boxes = (
        Boxes(*map(np.concatenate, zip(*part, strict=True)))
        for part in (by_room[:apart], by_room[apart:])
    )
    group_of = np.arange(len(CLASSES))
    for names in _GROUPS:
        group_of[[CLASSES.index(name) for name in names]] = CLASSES.index(names[0])
    in_group = np.eye(len(CLASSES), dtype=np.float32)[group_of]
    columns = _feature_columns(in_group, np.unique(boxes.classes))

    torch.manual_seed(seed)
    network = trainable(categories.CategoryNet(*columns.shape))
    network.columns[:] = torch.from_numpy(columns)
    state_id = load_network(segmenter).id
    shapes, sizes, around = _inputs(boxes, state_id)
    groups = group_of[boxes.classes]
    chances = np.bincount(groups)[groups] ** -0.5
    chances = np.cumsum(chances * np.where(boxes.is_whole | (groups == SCRAP), 1, _FRAGMENT_WEIGHT))

    def batch_loss(rng: np.random.Generator) -> Tensor:
        rows = np.searchsorted(chances, rng.uniform(0, chances[-1], _BATCH))
        seen = dropout(shapes[rows].float(), _DROPOUT)
        logits = network(seen, sizes[rows], _partly_hidden(around[rows]))
        named = cross_entropy(logits, torch.from_numpy(boxes.classes[rows]), label_smoothing=0.05)
        by_group = logits.softmax(1) @ torch.from_numpy(in_group) + 1e-9
        return named + nll_loss(by_group.log(), torch.from_numpy(groups[rows]))

    def validate() -> dict[str, float]:
        shapes, *rest = _inputs(held_out, state_id)
        answers = group_of[network(shapes.float(), *rest).argmax(1).numpy()]
        return {"accuracy": float(np.mean(answers == group_of[held_out.classes]))}

    history = train(
        network,
        batch_loss,
        steps,
        learning_rate=3e-3,
        weight_decay=0.1,
        seed=seed,
        validate=validate,
        reports=4,
        progress="Training the categories",
    )
    metadata = {"pointnet": Encoder(encoder, "cpu").checksum, "segmenter": state_id}
    metadata |= {"rooms": len(by_room), "boxes": len(groups), "steps": steps, **history.latest}
    tensors = {k: v.astype(np.float16) if v.ndim > 1 else v for k, v in weights_of(network).items()}
    empty = {"reference": np.empty(0), "reference_classes": np.empty(0)}
    trained = categories.Categories(tensors | empty, metadata)
    reference = _reference(held_out, group_of, Encoder(encoder, "cpu", trained))
    save_model(path, "categories", tensors | reference, metadata)
    return history.latest


def _feature_columns(in_group: np.ndarray, present: np.ndarray) -> np.ndarray:
    """A column for each class that rooms have, and for each group. A lone class counts twice."""
    sizes = in_group.sum(axis=0)
    own = np.eye(len(in_group), dtype=np.float32) * (1 + (in_group @ sizes == 1))
    return np.hstack([own[:, present], in_group[:, sizes > 1]])


def _inputs(boxes: Boxes, state_id: int) -> list[Tensor]:
    around = categories.surroundings_inputs(boxes.surroundings, state_id)
    return list(map(torch.from_numpy, (boxes.shapes, categories.size_inputs(boxes.sizes), around)))


def _partly_hidden(around: Tensor) -> Tensor:
    chance, state = torch.rand(len(around), 1), around[:, -categories.STATE_INPUTS :]
    has_state = (chance > _WITHOUT_STATE) & state.any(dim=1, keepdim=True)
    state[:] = (state + _STATE_NOISE * torch.randn_like(state)) * has_state
    around[:, : categories.FLOOR_INPUTS] *= torch.rand(len(around), 1) > _WITHOUT_FLOOR
    return around * (chance > _BARE)


def _reference(boxes: Boxes, group_of: np.ndarray, encoder: Encoder) -> dict[str, np.ndarray]:
    """Whole objects of the held-out rooms, with no one group in the majority."""
    rows = np.flatnonzero(boxes.is_whole)
    groups = group_of[boxes.classes[rows]]
    order = np.random.default_rng(0).random(len(rows)) * np.bincount(groups)[groups] ** 0.5
    rows = rows[np.argsort(order)[:_REFERENCE_OBJECTS]]
    shapes = boxes.shapes[rows].astype(np.float32)
    features = encoder.projected(shapes, boxes.sizes[rows], boxes.surroundings[rows], True)
    return {
        "reference": features.astype(np.float16),
        "reference_classes": group_of[boxes.classes[rows]].astype(np.int32),
    }
