"""The labeller: thin a scan, label it tile by tile, and find its instances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fspc_ros.config.semantics import LabellerSettings
from fspc_ros.errors import InputError
from fspc_ros.geometry.grouping import look_up
from fspc_ros.io.models import load_model, save_model
from fspc_ros.semantics.dataset import Dataset, renumbered
from fspc_ros.semantics.instances import instances_of
from fspc_ros.semantics.methods.method import (
    Progress,
    TileLabeller,
    TrainableLabeller,
    TrainingTiles,
    no_progress,
)
from fspc_ros.semantics.room import Room, check_density, checked_room, scene_scale, thin
from fspc_ros.semantics.tiles import MARGIN, TILE_VOXELS, TileMerger, VoxelPrediction, plan_tiles

if TYPE_CHECKING:
    from fspc_ros.fewshot.classifier import FewShotClassifier

MAX_CLASSES = 256
_INSTANCE_GAP = 0.12  # metres
MODEL_KIND = "point labeller"


@dataclass(frozen=True, eq=False)
class Parsed:
    """One value a point. Both numbers are -1 if it is not finite, or nothing forms a surface."""

    labels: np.ndarray
    instances: np.ndarray
    confidence: np.ndarray  # 0 to 1
    names: dict[int, str]  # of the labels

    @property
    def fields(self) -> dict[str, np.ndarray]:
        """As files and messages name them."""
        return {"label": self.labels, "instance": self.instances, "confidence": self.confidence}


class PointLabeller:
    """Learns a class for every point from labelled scans: in metres, z up, colour optional.

    `settings` are the fields of `LabellerSettings`. Only the networks use `device`.
    """

    def __init__(self, method: str = "patches", device: str = "auto", **settings: Any) -> None:
        settings["method"] = method
        self.settings = LabellerSettings(**settings)
        self.names: dict[int, str] = {}
        self.learner: TrainableLabeller | None = None
        self._method: TileLabeller | None = None
        self._device, self._margin = device, MARGIN * scene_scale(self.settings.voxel_size)

    @classmethod
    def untrained(
        cls, classifier: "FewShotClassifier | None" = None, **settings: Any
    ) -> "PointLabeller":
        """Labels floor, walls and ceiling, and the objects that `classifier` was taught."""
        from fspc_ros.semantics.methods.untrained import Untrained

        labeller = cls(**settings)
        labeller._method = method = Untrained(classifier, labeller.settings.voxel_size)
        labeller.names = dict(enumerate(method.names))
        return labeller

    def fit(
        self,
        scans: Sequence[ArrayLike],
        labels: Sequence[ArrayLike],
        colors: Sequence[ArrayLike | None] | None = None,
    ) -> "PointLabeller":
        """`labels` holds a whole number for each point of each scan; -1 is unlabelled."""
        colors = [None] * len(scans) if colors is None else colors
        if not len(scans) == len(labels) == len(colors):
            counts = f"{len(scans)} scans, {len(labels)} of labels and {len(colors)} of colours"
            raise InputError(
                f"each scan needs one array of labels and at most one of colours: {counts}"
            )
        return self.fit_dataset(Dataset(list(map(checked_room, scans, labels, colors)), {}))

    def fit_dataset(
        self, dataset: Dataset, validation: Sequence[Room] = (), progress: Progress = no_progress
    ) -> "PointLabeller":
        """`validation` rooms only add to a network's curves: no model is selected by them."""
        tiles = self._labelled_tiles(dataset.rooms)
        classes = sorted({int(c) for tile in tiles for c in np.unique(tile.labels) if c >= 0})
        if not classes:
            raise InputError("there is nothing to learn from: no point has a label")
        if len(classes) > MAX_CLASSES:
            raise InputError(f"{len(classes)} classes are over the limit of {MAX_CLASSES}")
        dense = {number: index for index, number in enumerate(classes)}
        tiles, held_out = (
            [replace(tile, labels=renumbered(tile.labels, dense)) for tile in group]
            for group in (tiles, self._labelled_tiles(validation))
        )
        learner = self._new_learner()
        learner.fit(TrainingTiles(tiles, held_out, len(classes), progress))
        self._method = self.learner = learner
        self.names = {number: dataset.names.get(number, str(number)) for number in classes}
        return self

    def predict(self, scan: ArrayLike, colors: ArrayLike | None = None) -> np.ndarray:
        """The class of each point of (N, 3) or (H, W, 3); -1 where it is not finite."""
        _, of_point, prediction = self._label(checked_room(scan, colors=colors))
        return look_up(self._numbers(prediction.labels), of_point).reshape(np.shape(scan)[:-1])

    def parse(
        self,
        scan: ArrayLike,
        colors: ArrayLike | None = None,
        up: ArrayLike | None = None,
        progress: Progress = no_progress,
        tile_voxels: int = TILE_VOXELS,
    ) -> Parsed:
        """Classes and instances, flat. `tile_voxels` bounds the memory that a method takes."""
        voxels, of_point, (labels, confidence, objects) = self._label(
            checked_room(scan, colors=colors), up, progress, tile_voxels
        )
        gap = max(_INSTANCE_GAP, 3 * self.settings.voxel_size)
        return Parsed(
            look_up(self._numbers(labels), of_point),
            look_up(instances_of(voxels.xyz, labels, objects, gap), of_point),
            np.append(confidence, np.float32(0))[of_point],
            self.names,
        )

    def save(self, path: str | Path) -> None:
        """One versioned safetensors file."""
        if self.learner is None:
            raise InputError("only a fitted labeller can be saved")
        metadata = {"settings": self.settings.model_dump(), "classes": list(self.names.items())}
        save_model(path, MODEL_KIND, self.learner.tensors(), metadata)

    @classmethod
    def load(cls, path: str | Path, device: str = "auto") -> "PointLabeller":
        tensors, metadata = load_model(path, MODEL_KIND)
        labeller = cls(device=device, **metadata["settings"])
        labeller.names = dict(metadata["classes"])
        labeller._method = labeller.learner = learner = labeller._new_learner()
        try:
            learner.restore(tensors, len(labeller.names))
        except InputError:  # It names a closer cause.
            raise
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{path} does not fit this release's models: train it again"
            ) from error
        return labeller

    def _label(
        self,
        scan: Room,
        up: ArrayLike | None = None,
        progress: Progress = no_progress,
        tile_voxels: int = TILE_VOXELS,
    ) -> tuple[Room, np.ndarray, VoxelPrediction]:
        """The scan's voxels, each point's voxel, and what the voxels are."""
        if self._method is None:
            raise InputError("the labeller has learned nothing yet: call fit, load or untrained")
        voxels, of_point = thin(scan, self.settings.voxel_size, up)
        check_density(voxels, self.settings.voxel_size)
        merger = TileMerger(voxels.xyz, self._margin)
        for tile in progress(plan_tiles(voxels.xyz, self._margin, tile_voxels), "Labelling"):
            merger.add(tile, self._method.label(tile.cut_from(voxels)))
        return voxels, of_point, merger.merged()

    def _numbers(self, labels: np.ndarray) -> np.ndarray:
        """From a method's classes, which count from 0, to the user's."""
        return look_up(np.array(list(self.names), np.int32), labels)

    def _labelled_tiles(self, rooms: Sequence[Room]) -> list[Room]:
        tiles = []
        for scan in rooms:
            voxels, _ = thin(scan, self.settings.voxel_size)
            check_density(voxels, self.settings.voxel_size)
            for tile in plan_tiles(voxels.xyz, self._margin):
                room = tile.cut_from(voxels)
                room.labels[tile.distance(room.xyz[:, :2]) > 0] = -1  # The margin is context.
                tiles.append(room)
        return [tile for tile in tiles if (tile.labels >= 0).any()]

    def _new_learner(self) -> TrainableLabeller:
        # On demand, so that the forest runs without importing torch.
        if self.settings.method == "forest":
            from fspc_ros.semantics.methods.point_forest import PointForest

            return PointForest(self.settings)
        if self.settings.method == "patches":
            from fspc_ros.semantics.methods.patch_forest import PatchForest

            return PatchForest(self.settings)
        from fspc_ros.semantics.methods.block_network import BlockNetwork

        return BlockNetwork(self.settings, self._device)
