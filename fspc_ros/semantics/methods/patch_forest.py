"""The default method: classify pieces of the segmenter's patches by their context.

Two forests vote. One sees every feature, and is best in rooms like those it learned from. The other
sees only the piece and the segmenter's class scores, which carry over to different furniture.
"""

from typing import Any

import numpy as np

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.config.semantics import LabellerSettings
from fspc_ros.errors import InputError
from fspc_ros.segmentation.network import SegmenterNet, load_network
from fspc_ros.segmentation.segmenter import Segmenter
from fspc_ros.semantics.augmentation import augmented
from fspc_ros.semantics.features.piece_features import GENERAL, color_features, shape_features
from fspc_ros.semantics.features.pieces import Pieces, pieces_of
from fspc_ros.semantics.methods.color_forests import ColorForests, Samples, fit_forest
from fspc_ros.semantics.methods.forest import Forest, fit_in_threads
from fspc_ros.semantics.methods.method import TrainingTiles, prefixed, under
from fspc_ros.semantics.room import Room, scene_scale
from fspc_ros.semantics.segments import split_tile
from fspc_ros.semantics.tiles import VoxelPrediction

_SAMPLES = 40_000
_GENERAL_SHARE = 0.45  # of the vote
_CLASS_BALANCE = 0.7  # 0 draws classes as often as they occur, 1 draws all alike
_MAX_COPIES, _VOXELS_TO_DESCRIBE = 8, 3_000_000


class PatchForest:
    """Saved with the segmenter that it learned on, so that new shipped weights do not change it."""

    _forests: ColorForests
    _general: Forest

    def __init__(self, settings: LabellerSettings) -> None:
        self._settings, self._network = settings, load_network()
        self._scale = scene_scale(settings.voxel_size)

    def fit(self, training: TrainingTiles) -> None:
        rng, tiles = np.random.default_rng(self._settings.seed), training.tiles
        copies = np.clip(_VOXELS_TO_DESCRIBE // sum(len(t.xyz) for t in tiles), 1, _MAX_COPIES)
        counts = sum(np.bincount(t.labels + 1, minlength=training.class_count + 1) for t in tiles)
        rates = np.asarray(counts)[1:] ** -_CLASS_BALANCE
        rates *= _SAMPLES / copies / (rates @ np.asarray(counts)[1:])
        samples = [
            drawn
            for tile in training.progress(tiles, "Describing")
            for copy in augmented(tile, copies, rng)
            if (drawn := self._draw(copy, rates, rng))
        ]
        if not samples:
            raise InputError("the scans are too sparse to have surfaces: are they in metres?")
        self._forests = ColorForests.fit(samples, training.class_count, self._grow)
        rows = [(each.shape[:, GENERAL], each.labels, each.weights) for each in samples]
        self._general = fit_forest(rows, training.class_count, self._grow)

    def label(self, tile: Room) -> VoxelPrediction:
        described = self._describe(tile)
        if described is None:
            return VoxelPrediction.empty(len(tile.xyz))
        pieces, shape, color = described
        votes = (1 - _GENERAL_SHARE) * self._forests.probabilities(shape, color)
        votes += _GENERAL_SHARE * self._general.probabilities(shape[:, GENERAL])
        labels, confidence, _ = VoxelPrediction.of(_smoothed(votes, pieces))
        return VoxelPrediction(
            *(values[pieces.of_point] for values in (labels, confidence, pieces.objects))
        )

    def tensors(self) -> dict[str, np.ndarray]:
        general = prefixed("general", vars(self._general))
        return (
            self._forests.tensors() | general | prefixed("segmenter", self._network.weights or {})
        )

    def restore(self, tensors: dict[str, np.ndarray], class_count: int) -> None:
        self._forests = ColorForests.restore(tensors, class_count)
        self._general = Forest(**under("general", tensors))
        self._network = SegmenterNet().load(under("segmenter", tensors))

    def _describe(self, tile: Room) -> tuple[Pieces, np.ndarray, np.ndarray | None] | None:
        """The tile's pieces with their features of shape and of colour; None if it has none."""
        settings = SegmentationSettings(voxel_size=self._settings.voxel_size / self._scale)
        xyz = tile.xyz / np.float32(self._scale)
        segmentation, voxel_of_point = split_tile(Segmenter(settings, self._network), xyz)
        if not len(segmentation.object_of_part):
            return None
        pieces = pieces_of(xyz, segmentation, voxel_of_point)
        color = None if tile.colors is None else color_features(pieces, tile.colors)
        return pieces, shape_features(pieces, segmentation, self._network), color

    def _draw(self, tile: Room, rates: np.ndarray, rng: np.random.Generator) -> Samples | None:
        """Each labelled voxel of class c adds `rates[c]` to the chance that its piece is drawn."""
        described = self._describe(tile)
        if described is None:
            return None
        pieces, shape, color = described
        known = tile.labels >= 0
        keys = pieces.of_point[known].astype(np.int64) * len(rates) + tile.labels[known]
        keys, counts = np.unique(keys, return_counts=True)
        rows, labels = np.divmod(keys, len(rates))
        chances = counts * rates[labels]
        drawn = rng.random(len(rows)) < chances
        rows, weights = rows[drawn], np.maximum(chances[drawn], 1)
        return Samples(shape[rows], None if color is None else color[rows], labels[drawn], weights)

    def _grow(self, features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Any:
        from sklearn.ensemble import ExtraTreesClassifier

        forest = ExtraTreesClassifier(
            self._settings.trees,
            min_samples_leaf=1 + len(labels) // 3000,
            random_state=self._settings.seed,
        )
        return fit_in_threads(forest, features, labels, weights)


def _smoothed(probabilities: np.ndarray, pieces: Pieces) -> np.ndarray:
    """Average each piece's probabilities with those of its patch, and then of its object."""
    probabilities = (probabilities + pieces.mean(probabilities, pieces.patches)) / 2
    of_object = (probabilities + pieces.mean(probabilities, pieces.parts)) / 2
    return np.where(pieces.objects[:, None] >= 0, of_object, probabilities)
