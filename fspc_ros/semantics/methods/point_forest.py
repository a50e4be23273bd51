"""A random forest on each point's own eigenvalue features and colour."""

from typing import Any

import numpy as np

from fspc_ros.config.semantics import LabellerSettings
from fspc_ros.semantics.features.point_features import FEATURE_NAMES, point_features
from fspc_ros.semantics.methods.color_forests import ColorForests, Samples
from fspc_ros.semantics.methods.forest import fit_in_threads
from fspc_ros.semantics.methods.method import TrainingTiles
from fspc_ros.semantics.room import Room
from fspc_ros.semantics.tiles import VoxelPrediction

_MOST_SAMPLES = 120_000
_MOST_SAMPLES_A_TREE = 30_000
_FEWEST_OF_A_CLASS = 20


class PointForest:
    _forests: ColorForests

    def __init__(self, settings: LabellerSettings) -> None:
        self._settings = settings

    def fit(self, training: TrainingTiles) -> None:
        rng = np.random.default_rng(self._settings.seed)
        share = _MOST_SAMPLES / sum(np.count_nonzero(tile.labels >= 0) for tile in training.tiles)
        samples = [
            self._draw(tile, share, rng) for tile in training.progress(training.tiles, "Describing")
        ]
        self._forests = ColorForests.fit(samples, training.class_count, self._grow)

    def label(self, tile: Room) -> VoxelPrediction:
        features = point_features(tile.xyz, self._settings.neighbours)
        return VoxelPrediction.of(self._forests.probabilities(features, tile.colors))

    def importances(self) -> dict[str, float]:
        """Each feature's mean decrease in impurity. They add up to 1."""
        forest = self._forests.colored or self._forests.plain
        names = (*FEATURE_NAMES, "red", "green", "blue")
        return dict(zip(names, forest.importances.tolist(), strict=False))

    def tensors(self) -> dict[str, np.ndarray]:
        return self._forests.tensors()

    def restore(self, tensors: dict[str, np.ndarray], class_count: int) -> None:
        self._forests = ColorForests.restore(tensors, class_count)

    def _draw(self, tile: Room, share: float, rng: np.random.Generator) -> Samples:
        """About `share` of the labelled points, with at least a few of every class."""
        chances = np.maximum(share, _FEWEST_OF_A_CLASS / np.bincount(tile.labels + 1).clip(1))
        drawn = (tile.labels >= 0) & (rng.random(len(tile.xyz)) < chances[tile.labels + 1])
        features, kept = point_features(tile.xyz, self._settings.neighbours), tile.take(drawn)
        return Samples(features[drawn], kept.colors, kept.labels, np.ones(len(kept.xyz)))

    def _grow(self, features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(
            self._settings.trees,
            min_samples_leaf=min(3, 1 + len(labels) // 2000),
            max_samples=min(_MOST_SAMPLES_A_TREE, len(labels)),
            random_state=self._settings.seed,
        )
        return fit_in_threads(forest, features, labels, weights)
