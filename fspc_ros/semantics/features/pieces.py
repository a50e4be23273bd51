"""Pieces: the segmenter's patches, cut by a 24 cm grid. Each piece gets one class.

A whole patch would be too coarse, as a door lies in the patch of its wall.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from fspc_ros.geometry.grouping import number_keys, sum_rows
from fspc_ros.geometry.jit import kernel
from fspc_ros.geometry.surface import Surface
from fspc_ros.geometry.voxels import grid_keys
from fspc_ros.segmentation.network import Structure
from fspc_ros.segmentation.segmenter import Segmentation

_EDGE = 0.24  # metres
_FLOOR_NEIGHBOURS = 8
LEVEL_NZ = 0.7  # A piece is level if its normal has a larger z, and else upright.
# Columns of `Pieces.table`. From TRAITS on, they are worth averaging over several pieces.
X, Y, Z, NX, NY, NZ, AREA, HEIGHT, TRAITS = range(9)
LEVELNESS, ROUGHNESS, RIM, STRUCTURE, COLUMNS = TRAITS, 9, 10, 11, 14


@dataclass(frozen=True, eq=False)
class Pieces:
    of_point: np.ndarray
    table: np.ndarray  # (P, COLUMNS) float32
    flatness: np.ndarray  # 1 where all its normals agree
    patches: np.ndarray  # of each piece, as are the two below
    parts: np.ndarray
    objects: np.ndarray  # -1 for structure and fragments

    def mean(self, values: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """For each piece, the mean by area of `values` (P, C) over the pieces of its group."""
        areas = self.table[:, AREA]
        totals = np.bincount(groups, areas)
        sums = sum_rows(values * areas[:, None], groups, len(totals))
        return (sums / np.maximum(totals, 1e-12)[:, None]).astype(np.float32)[groups]


def pieces_of(xyz: np.ndarray, segmentation: Segmentation, voxel_of_point: np.ndarray) -> Pieces:
    patch_of_point = segmentation.patch_of_voxel[voxel_of_point]
    cubes = number_keys(grid_keys(xyz, _EDGE))[0]
    of_point, count, _ = number_keys(patch_of_point.astype(np.int64) << 32 | cubes + 1)
    patches = np.empty(count, np.int32)
    patches[of_point] = patch_of_point
    parts = segmentation.part_scores.part_of_patch[patches]

    surface, shared_by = segmentation.sample.surface, segmentation.voxels.counts
    table = _summarise(xyz, surface, shared_by, voxel_of_point, of_point, count).astype(np.float32)
    flatness = np.linalg.norm(table[:, NX : NZ + 1], axis=1)
    table[:, NX : NZ + 1] /= flatness[:, None]
    table[:, STRUCTURE:] = segmentation.part_scores.structure[parts, : COLUMNS - STRUCTURE]
    table[:, HEIGHT] = table[:, Z] - _floor_under(table)
    return Pieces(of_point, table, flatness, patches, parts, segmentation.object_of_part[parts])


@kernel
def _summarise(
    xyz: np.ndarray,
    surface: Surface,
    shared_by: np.ndarray,
    voxel_of_point: np.ndarray,
    of_point: np.ndarray,
    count: int,
) -> np.ndarray:
    table, sizes = np.zeros((count, COLUMNS)), np.zeros(count)
    for point in range(len(xyz)):
        voxel, row = voxel_of_point[point], table[of_point[point]]
        agreement = 0.0
        for axis in range(3):
            agreement += row[NX + axis] * surface.normals[voxel, axis]
        for axis in range(3):
            row[X + axis] += xyz[point, axis]
            row[NX + axis] += surface.normals[voxel, axis] * (-1 if agreement < 0 else 1)
        row[AREA] += surface.spacing[voxel] ** 2 / shared_by[voxel]
        row[LEVELNESS] += abs(surface.normals[voxel, 2])
        row[ROUGHNESS] += surface.roughness[voxel]
        row[RIM] += surface.rim[voxel]
        sizes[of_point[point]] += 1
    for piece in range(count):
        for column in range(COLUMNS):
            table[piece, column] /= 1 if column == AREA else sizes[piece]
    return table


def _floor_under(table: np.ndarray) -> np.ndarray | float:
    """The height of the nearest floor, since real maps are warped. Zero if there is none."""
    is_floor = (table[:, STRUCTURE + Structure.FLOOR] > 0.5) & (table[:, LEVELNESS] > 0.9)
    floor = table[is_floor & (table[:, AREA] > 0.2 * _EDGE**2)]
    if len(floor) < _FLOOR_NEIGHBOURS:
        return 0.0
    # One search for each column of pieces.
    columns, count, _ = number_keys(
        grid_keys(table[:, :3] * np.array([1, 1, 0], np.float32), _EDGE)
    )
    places = sum_rows(table[:, :2], columns, count) / np.bincount(columns + 1)[1:, None]
    nearest = cKDTree(floor[:, :2]).query(places, _FLOOR_NEIGHBOURS)[1]
    return np.median(floor[nearest, Z], axis=1)[columns]
