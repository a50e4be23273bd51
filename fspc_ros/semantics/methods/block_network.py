"""Training a per-point network on upright blocks of a scan, and sliding it over one."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from scipy.spatial import cKDTree
from sklearn.metrics import accuracy_score, jaccard_score
from torch import Tensor
from torch.nn.functional import cross_entropy

from fspc_ros.compute import pick_device
from fspc_ros.config.semantics import LabellerSettings
from fspc_ros.geometry.grouping import group, number_keys
from fspc_ros.geometry.transforms import about_z
from fspc_ros.geometry.voxels import grid_keys
from fspc_ros.networks.trainable import weights_of
from fspc_ros.semantics.methods.method import TrainingTiles, no_progress
from fspc_ros.semantics.methods.networks import INPUTS, SceneNet
from fspc_ros.semantics.room import UNLABELLED, Room, scene_scale
from fspc_ros.semantics.tiles import VoxelPrediction
from fspc_ros.training.loop import History, train

BLOCK_POINTS = 1024
_BLOCK_SIDE = 1.0  # metres
_COLORLESS_SHARE = 0.15  # of training blocks, so that the network never depends on colour
_CURVE_BATCHES = 4  # fixed batches on which the curves are measured


class BlockNetwork:
    history: History
    _network: SceneNet

    def __init__(self, settings: LabellerSettings, device: str) -> None:
        self._settings, self._device = settings, pick_device(device)
        self._side = _BLOCK_SIDE * scene_scale(settings.voxel_size)

    def fit(self, training: TrainingTiles) -> None:
        settings = self._settings
        torch.manual_seed(settings.seed)
        network = self._network = SceneNet(settings.method, training.class_count).to(self._device)
        network.knows_color.fill_(any(tile.colors is not None for tile in training.tiles))
        blocks = _Blocks(training.tiles, self._side)
        fixed = {"training": self._fixed_batches(blocks)}
        if validation := [tile for tile in training.validation if (tile.labels >= 0).any()]:
            fixed["validation"] = self._fixed_batches(
                _Blocks(list(map(self._with_known_inputs, validation)), self._side)
            )

        def batch_loss(rng: np.random.Generator) -> Tensor:
            inputs, labels = self._tensors(blocks.draw(settings.batch, rng, _COLORLESS_SHARE))
            logits, penalty = network(inputs)
            return _loss(logits, labels) + settings.orthogonality * penalty

        self.history = train(
            network,
            batch_loss,
            settings.steps,
            weight_decay=settings.weight_decay,
            seed=settings.seed,
            validate=lambda: {
                f"{side} {name}": value
                for side, batches in fixed.items()
                for name, value in self._metrics(batches).items()
            },
            progress=None if training.progress is no_progress else "Training",
        )

    @torch.inference_mode()
    def label(self, tile: Room) -> VoxelPrediction:
        """Two grids of blocks, half a block apart, vote; a vote weighs least at a block's edge."""
        tile = self._with_known_inputs(tile)
        votes = np.zeros((len(tile.xyz), self._network.class_count), np.float32)
        blocks = _cover(tile, self._side)
        while batch := list(islice(blocks, self._settings.batch)):
            inputs = np.stack([block for _, block in batch])
            logits, _ = self._network(torch.from_numpy(inputs).to(self._device))
            weights = np.maximum(0.55 - np.abs(inputs[..., :2]).max(axis=2, keepdims=True), 0.01)
            for (rows, _), weighted in zip(
                batch, weights * logits.softmax(2).cpu().numpy(), strict=True
            ):
                votes[rows] += weighted[: len(rows)]
        return VoxelPrediction.of(votes / votes.sum(axis=1, keepdims=True))

    def tensors(self) -> dict[str, np.ndarray]:
        return weights_of(self._network)

    def restore(self, tensors: dict[str, np.ndarray], class_count: int) -> None:
        self._network = SceneNet(self._settings.method, class_count)
        self._network.load_state_dict({name: torch.tensor(t) for name, t in tensors.items()})
        self._network.to(self._device).eval()

    def _with_known_inputs(self, tile: Room) -> Room:
        """Without its colours, if the network never saw any."""
        return tile if self._network.knows_color else Room(tile.xyz, tile.labels)

    def _tensors(self, batch: tuple[np.ndarray, np.ndarray]) -> tuple[Tensor, Tensor]:
        inputs, labels = (torch.from_numpy(array).to(self._device) for array in batch)
        return inputs, labels.long()

    def _fixed_batches(self, blocks: "_Blocks") -> list[tuple[Tensor, Tensor]]:
        rng = np.random.default_rng(self._settings.seed)
        size = self._settings.batch
        return [self._tensors(blocks.draw(size, rng, 0.0)) for _ in range(_CURVE_BATCHES)]

    def _metrics(self, batches: list[tuple[Tensor, Tensor]]) -> dict[str, float]:
        logits = torch.cat([self._network(inputs)[0] for inputs, _ in batches])
        labels = torch.cat([labels for _, labels in batches])
        truth, found = (each[labels >= 0].cpu().numpy() for each in (labels, logits.argmax(2)))
        return {
            "loss": _loss(logits, labels).item(),
            "accuracy": accuracy_score(truth, found),
            "IoU": jaccard_score(truth, found, labels=np.unique(truth), average="macro"),
        }


class _Blocks:
    """Draws blocks around labelled points, each turned to a random heading."""

    def __init__(self, tiles: list[Room], side: float) -> None:
        self._tiles, self._side = tiles, side
        self._trees = [cKDTree(tile.xyz[:, :2]) for tile in tiles]
        self._labelled = [np.flatnonzero(tile.labels >= 0) for tile in tiles]

    def draw(
        self, count: int, rng: np.random.Generator, colorless: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Inputs (count, BLOCK_POINTS, INPUTS) and their labels."""
        sizes = np.array([len(rows) for rows in self._labelled])
        inputs, labels = [], []
        for index in rng.choice(len(sizes), count, p=sizes / sizes.sum()):
            tile, seed = self._tiles[index], rng.choice(self._labelled[index])
            centre = tile.xyz[seed, :2] + rng.uniform(-0.45, 0.45, 2) * self._side
            inside = self._trees[index].query_ball_point(centre, self._side / 2, p=np.inf)
            rows = np.resize(np.append(seed, rng.permutation(inside)), BLOCK_POINTS)
            block = _inputs(tile, rows, centre, self._side)
            block[:, :3] = block[:, :3] @ about_z(rng.integers(4) * np.pi / 2 + rng.normal(0, 0.4))
            if rng.random() < colorless:
                block[:, 3:] = 0
            inputs.append(block)
            labels.append(tile.labels[rows])
        return np.stack(inputs), np.stack(labels)


def _cover(tile: Room, side: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows and their block's inputs, such that each grid holds every point once."""
    rng = np.random.default_rng(0)
    for shift in (0.0, side / 2):
        plan = (tile.xyz + np.float32(shift)) * np.array([1, 1, 0], np.float32)
        members, starts = group(*number_keys(grid_keys(plan, side))[:2])
        for column in np.split(members, starts[1:-1]):
            centre = (plan[column[0], :2].astype(np.float64) // side + 0.5) * side - shift
            column = rng.permutation(column)
            for start in range(0, len(column), BLOCK_POINTS):
                # Fill the last block from the first, to keep the density of training.
                rows = np.resize(np.roll(column, -start), BLOCK_POINTS)
                yield column[start : start + BLOCK_POINTS], _inputs(tile, rows, centre, side)


def _inputs(tile: Room, rows: np.ndarray, centre: np.ndarray, side: float) -> np.ndarray:
    block = np.zeros((len(rows), INPUTS), np.float32)
    block[:, :3] = (tile.xyz[rows] - (*centre, 0)) / side
    if tile.colors is not None:
        block[:, 3:6], block[:, 6] = tile.colors[rows] / 127.5 - 1, 1
    return block


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    return cross_entropy(logits.flatten(0, 1), labels.flatten(), ignore_index=UNLABELLED)
