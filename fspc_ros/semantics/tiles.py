"""Labelling a large scan tile by tile, without seams.

Each tile is labelled with a margin of context around it. Where tiles overlap, an object belongs
whole to the tile that holds its centre, and a larger one is stitched by its shared points.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from fspc_ros.geometry.grouping import look_up, sum_rows
from fspc_ros.semantics.room import Room
from fspc_ros.semantics.storeys import storey_cuts

MARGIN = 2.0  # metres
TILE_VOXELS = 1_000_000  # with the margin
_ANCHOR_REACH = 0.6  # in margins


class VoxelPrediction(NamedTuple):
    """A method's result for each voxel."""

    labels: np.ndarray
    confidence: np.ndarray  # 0 to 1
    objects: np.ndarray  # the segment that it is part of, or -1

    @classmethod
    def of(cls, probabilities: np.ndarray) -> "VoxelPrediction":
        """The likeliest classes, from a method that knows no objects."""
        labels = probabilities.argmax(axis=1).astype(np.int32)
        return cls(labels, probabilities.max(axis=1), np.full(len(labels), -1, np.int32))

    @classmethod
    def empty(cls, count: int) -> "VoxelPrediction":
        """For points that form no surface."""
        none = np.full(count, -1, np.int32)
        return cls(none, np.zeros(count, np.float32), none.copy())


@dataclass(frozen=True, eq=False)
class Tile:
    rows: np.ndarray  # of the scan, with those in the margin
    core: np.ndarray  # (2, 2): the least and the greatest x and y, without the margin
    floor: float  # height of its storey's

    def cut_from(self, scan: Room) -> Room:
        """The tile's points, with z counted from the floor."""
        room = scan.take(self.rows)
        return replace(room, xyz=room.xyz - np.array([0, 0, self.floor], np.float32))

    def distance(self, xy: np.ndarray) -> np.ndarray:
        """From the core; negative inside it."""
        x, y = xy.T
        (west, south), (east, north) = self.core
        return np.maximum(np.maximum(west - x, x - east), np.maximum(south - y, y - north))


def plan_tiles(xyz: np.ndarray, margin: float, max_points: int = TILE_VOXELS) -> list[Tile]:
    """Tiles over finite points (N, 3), z up, of at most `max_points` where the margin allows."""
    if not len(xyz):
        return []
    storeys = np.searchsorted(storey_cuts(xyz), xyz[:, 2])
    everywhere = np.array([[-1e9, -1e9], [1e9, 1e9]], np.float32)
    tiles: list[Tile] = []
    for storey in range(storeys.max() + 1):
        rows = np.flatnonzero(storeys == storey).astype(np.int32)
        floor = float(np.quantile(xyz[rows[:: 1 + len(rows) // 500_000], 2], 0.01))
        tiles += _divide(xyz, Tile(rows, everywhere, floor), margin, max_points)
    return tiles


def _divide(xyz: np.ndarray, tile: Tile, margin: float, max_points: int) -> Iterator[Tile]:
    sample = xyz[tile.rows[:: 1 + len(tile.rows) // 50_000], :2]
    sample = sample[tile.distance(sample) <= 0]
    spans = (
        np.ptp(np.quantile(sample, [0.01, 0.99], axis=0), axis=0) if len(sample) else np.zeros(2)
    )
    if len(tile.rows) <= max_points or spans.max() < 2 * margin:
        yield tile
        return
    axis = int(spans.argmax())
    low, middle, high = np.quantile(sample[:, axis], [0.01, 0.5, 0.99])
    cut = np.clip(middle, low + margin, high - margin)
    along = xyz[tile.rows, axis]
    for side, inside in ((1, along < cut + margin), (0, along >= cut - margin)):
        core = tile.core.copy()
        core[side, axis] = cut
        yield from _divide(
            xyz, replace(tile, rows=tile.rows[inside], core=core), margin, max_points
        )


class TileMerger:
    """Merges the predictions of overlapping tiles into one."""

    def __init__(self, xyz: np.ndarray, margin: float) -> None:
        self._xyz, self._margin = xyz, margin
        self._merged = VoxelPrediction.empty(len(xyz))
        self._distance = np.full(len(xyz), np.inf, np.float32)
        self._object_count = 0
        self._same = [np.empty((2, 0), np.int64)]

    def add(self, tile: Tile, prediction: VoxelPrediction) -> None:
        distance = tile.distance(self._anchors(self._xyz[tile.rows, :2], prediction.objects))
        objects = np.where(prediction.objects < 0, -1, prediction.objects + self._object_count)
        self._object_count += int(prediction.objects.max()) + 1
        seen = np.isfinite(self._distance[tile.rows])
        self._same.append(_same_objects(self._merged.objects[tile.rows[seen]], objects[seen]))
        nearer = distance < self._distance[tile.rows]
        rows = tile.rows[nearer]
        self._distance[rows] = distance[nearer]
        for whole, part in zip(self._merged, prediction._replace(objects=objects), strict=True):
            whole[rows] = part[nearer]

    def merged(self) -> VoxelPrediction:
        first, second = np.concatenate(self._same, axis=1)
        links = coo_matrix((np.ones(len(first)), (first, second)), (self._object_count + 1,) * 2)
        stitched = connected_components(links, directed=False)[1]
        return self._merged._replace(objects=look_up(stitched, self._merged.objects))

    def _anchors(self, xy: np.ndarray, objects: np.ndarray) -> np.ndarray:
        """Where each point counts as being: at its object's centre, if that is within reach."""
        count = int(objects.max()) + 1
        inside = objects >= 0
        sizes = np.maximum(np.bincount(objects[inside], minlength=count), 1)
        centres = sum_rows(xy, objects, count) / sizes[:, None]
        reach = _ANCHOR_REACH * self._margin
        xy[inside] += np.clip(centres[objects[inside]] - xy[inside], -reach, reach)
        return xy


def _same_objects(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Pairs (2, P) of objects that share most of the points that either has in an overlap."""
    both = (old >= 0) & (new >= 0)
    keys, shared = np.unique(old[both].astype(np.int64) << 32 | new[both], return_counts=True)
    first, second = keys >> 32, keys & 0xFFFFFFFF
    larger = np.maximum(np.bincount(old + 1)[first + 1], np.bincount(new + 1)[second + 1])
    return np.stack([first, second])[:, 2 * shared > larger]
