"""What a person sees around an object: how high it stands, what hides it, and what is beside it."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from fspc_ros.geometry import observation
from fspc_ros.geometry.boxes import Box
from fspc_ros.geometry.jit import kernel
from fspc_ros.geometry.observation import (
    BACKGROUND,
    EDGE_KINDS,
    NOTHING,
    OCCLUDER,
    TOUCHING_OBJECT,
    TOUCHING_STRUCTURE,
)
from fspc_ros.segmentation.network import Structure
from fspc_ros.segmentation.segmenter import Segmentation

_LEAST_FLOOR = 0.1  # square metres
_FLOOR_STRIDE, _FLOOR_SAMPLES = 8, 9  # of the floor's voxels: one in 8, and the 9 nearest
_SUNKEN = 0.2  # metres by which a warped floor may lie above an object's foot
_COLUMNS, _ROWS = 240, 84  # of the panorama, whose pixels are 1.5 degrees at the horizon
_WIDEST_HOLE = 3  # pixels
_TOUCHING = 0.04  # metres, and as much again for each metre of range


def measure_surroundings(segmentation: Segmentation, boxes: Sequence[Box]) -> np.ndarray:
    """(objects, SURROUNDINGS), from each object's box in the cloud's frame.

    All zeros on a tabletop, where neither the floor nor the neighbours say what a thing is.
    """
    figures = np.zeros((len(boxes), observation.SURROUNDINGS), np.float32)
    sample, scores = segmentation.sample, segmentation.part_scores
    if not boxes or sample.unit != 1:
        return figures
    figures[:, observation.STATE] = scores.states[-1][0][segmentation.object_of_part >= 0]
    figures[:, observation.SEGMENTER] = segmentation.network_id

    turn = segmentation.upright.T.astype(np.float32)
    middles = (np.array([box.center for box in boxes]) - sample.origin) @ turn
    half = np.array([box.size[2] for box in boxes]) / 2
    known, bottoms, tops = np.ones(len(boxes)), middles[:, 2] - half, middles[:, 2] + half
    centres = sample.surface.centres @ turn
    structure = np.append(scores.structure.argmax(axis=1), Structure.OBJECT)
    structure = structure[segmentation.part_of_voxel]

    floor = np.flatnonzero(structure == Structure.FLOOR)
    if np.square(sample.surface.spacing[floor]).sum() > _LEAST_FLOOR:
        feet = np.column_stack([middles[:, :2], bottoms])
        heights = _floor_heights(centres[floor[::_FLOOR_STRIDE]], feet, sample.is_view)
        above = np.column_stack([known, bottoms - heights, tops - heights])
        figures[:, observation.FROM_FLOOR] = above * (above[:, [1]] > -_SUNKEN)
    if sample.is_view:
        ranges = np.linalg.norm(middles, axis=1)
        figures[:, observation.FROM_SENSOR] = np.column_stack([known, bottoms, tops, ranges])
        objects, is_object = segmentation.object_of_voxel, structure == Structure.OBJECT
        edges = _count_edges(centres, objects, is_object, len(boxes))
        shares = edges / np.maximum(edges.sum(axis=2, keepdims=True), 1)
        figures[:, observation.OUTLINE] = shares.reshape(len(boxes), -1)
    return figures


def _floor_heights(floor: np.ndarray, feet: np.ndarray, is_view: bool) -> np.ndarray:
    """A view has one floor. A scan's may be warped, or have several storeys."""
    if is_view or len(floor) < _FLOOR_SAMPLES:
        return np.median(floor[:, 2])
    return np.median(floor[KDTree(floor).query(feet, _FLOOR_SAMPLES)[1], 2], axis=1)


@kernel
def _count_edges(
    centres: np.ndarray, objects: np.ndarray, is_object: np.ndarray, count: int
) -> np.ndarray:
    """(objects, top bottom sides, EDGE_KINDS), from the voxels drawn in an upright panorama."""
    nearest = np.full((_ROWS, _COLUMNS), -1, np.int32)
    ranges = np.empty(len(centres), np.float32)
    for voxel in range(len(centres)):
        x, y, z = centres[voxel, 0], centres[voxel, 1], centres[voxel, 2]
        ranges[voxel] = np.sqrt(x * x + y * y + z * z) + 1e-6
        # Rises with the azimuth from 0 to 4, nearly evenly, and costs no arctangent.
        slope = y / (abs(x) + abs(y) + 1e-6)
        turn = 1 + slope if x >= 0 else 3 - slope
        column = int(turn * (_COLUMNS / 4)) % _COLUMNS
        row = min(int((z / ranges[voxel] + 1) * (_ROWS / 2)), _ROWS - 1)
        if nearest[row, column] < 0 or ranges[voxel] < ranges[nearest[row, column]]:
            nearest[row, column] = voxel
    edges = np.zeros((count, 3, EDGE_KINDS), np.float32)
    for row in range(_ROWS):
        for column in range(_COLUMNS):
            own = nearest[row, column]
            if own < 0 or objects[own] < 0:
                continue
            for side, up, right in ((0, 1, 0), (1, -1, 0), (2, 0, 1), (2, 0, -1)):
                other = -1
                for step in range(1, _WIDEST_HOLE + 1):
                    if other < 0 and 0 <= row + step * up < _ROWS:
                        other = nearest[row + step * up, (column + step * right) % _COLUMNS]
                if other < 0:
                    edges[objects[own], side, NOTHING] += 1
                elif objects[other] != objects[own]:
                    kind = _edge_kind(ranges[own], ranges[other], is_object[other])
                    edges[objects[own], side, kind] += 1
    return edges


@kernel
def _edge_kind(own_range: float, other_range: float, is_object: bool) -> int:
    if abs(other_range - own_range) < _TOUCHING * (1 + own_range):
        return TOUCHING_OBJECT if is_object else TOUCHING_STRUCTURE
    return OCCLUDER if other_range < own_range else BACKGROUND
