"""Parts: patches, or groups of them, summarised so that merging never revisits a voxel."""

from typing import NamedTuple

import numpy as np

from fspc_ros.geometry.bits import lowest_bit
from fspc_ros.geometry.grouping import number_keys, sum_rows
from fspc_ros.geometry.jit import f64, finite_kernel, i64, kernel, u64
from fspc_ros.geometry.surface import Surface
from fspc_ros.segmentation import context
from fspc_ros.segmentation.patches import Patches, slots_in_other_patches
from fspc_ros.segmentation.viewpoint import nearness_to_border


class VoxelTerms(NamedTuple):
    """What a voxel adds to the first columns of `Parts.sums`, each times its area.

    The factors bring the traits to about the range of the network's other inputs.
    """

    area: float  # 1; the next nine are the moments of position
    x: float
    y: float
    z: float
    xx: float
    xy: float
    xz: float
    yy: float
    yz: float
    zz: float
    voxels: float  # 1 / area, so that the sum counts them
    normal_x: float
    normal_y: float
    normal_z: float
    levelness: float  # the first trait: the network sees the mean of each from here on
    is_level: float
    is_upright: float
    agreement: float  # the cosine between its normal and its patch's
    roughness: float
    rim: float
    coarseness: float  # from the spacing of voxels
    at_border: float  # 4 at the border of a view


# Columns of `Parts.sums`: those terms, then the context.
AREA, VOXELS, NORMAL, TRAITS = map(
    VoxelTerms._fields.index, ("area", "voxels", "normal_x", "levelness")
)
CONTEXT = len(VoxelTerms._fields)
SUMS = CONTEXT + context.COLUMNS
# Columns of `Parts.contact_sums`, summed over the border voxels.
BORDER, POSITION, CONTACT_TRAITS, CONTACT_SUMS = 0, 1, 4, 10
# `Parts.reach` holds the farthest extent along this many headings round the circle, then up, down.
HEADINGS = 32
UP, DOWN = HEADINGS, HEADINGS + 1
_ANGLES = np.arange(HEADINGS) * 2 * np.pi / HEADINGS
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)


class Parts(NamedTuple):
    """In scene units, with z up."""

    sums: np.ndarray  # (P, SUMS)
    reach: np.ndarray  # (P, HEADINGS + 2)
    contacts: np.ndarray  # (C, 2): pairs of parts that touch
    contact_sums: np.ndarray  # (C, CONTACT_SUMS)


def parts_of(surface: Surface, patches: Patches, upright: np.ndarray, is_view: bool) -> Parts:
    """One part a patch. `upright` is the rotation that takes the cloud's up to z."""
    turn = upright.T.astype(np.float32)
    around, normals = context.context_of(
        patches.centres @ turn, patches.normals @ turn, patches.areas, is_view
    )
    at_border = nearness_to_border(surface.centres) if is_view else np.zeros_like(surface.sizes)
    surface = surface._replace(centres=surface.centres @ turn, normals=surface.normals @ turn)
    sums, reach = _summarise(surface, at_border, patches.of_voxel, normals, is_view)
    sums[:, CONTEXT:] = around * sums[:, [AREA]]
    return Parts(sums, reach, *_join_contacts(*_border_contacts(surface, patches.of_voxel)))


def merged(parts: Parts, group_of_part: np.ndarray, count: int) -> Parts:
    return Parts(
        sum_rows(parts.sums, group_of_part, count),
        _farthest(parts.reach, group_of_part, count),
        *_join_contacts(group_of_part[parts.contacts], parts.contact_sums),
    )


@finite_kernel
def _summarise(
    surface: Surface,
    at_border: np.ndarray,
    of_voxel: np.ndarray,
    patch_normals: np.ndarray,
    is_view: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Sums and reach of each patch. In a scan, this turns voxel normals to their patch's side."""
    sums = np.zeros((len(patch_normals), SUMS))
    reach = np.full((len(patch_normals), HEADINGS + 2), -1e30, np.float32)
    centres, normals = surface.centres, surface.normals
    for voxel in range(len(of_voxel)):
        patch = of_voxel[voxel]
        if patch < 0:
            continue
        agreement = 0.0
        for axis in range(3):
            agreement += normals[voxel, axis] * patch_normals[patch, axis]
        if agreement < 0 and not is_view:
            for axis in range(3):
                normals[voxel, axis] *= -1
        px, py, pz = centres[voxel, 0], centres[voxel, 1], centres[voxel, 2]
        for heading in range(HEADINGS):
            along = px * _COS[heading] + py * _SIN[heading]
            reach[patch, heading] = (
                along if along > reach[patch, heading] else reach[patch, heading]
            )
        reach[patch, UP], reach[patch, DOWN] = (
            max(reach[patch, UP], pz),
            max(reach[patch, DOWN], -pz),
        )

        x, y, z = f64(px), f64(py), f64(pz)
        nx, ny, nz = normals[voxel, 0] * 1.0, normals[voxel, 1] * 1.0, normals[voxel, 2] * 1.0
        spacing = f64(surface.spacing[voxel])
        area = spacing * spacing
        terms = VoxelTerms(
            area=1.0, x=x, y=y, z=z, xx=x * x, xy=x * y, xz=x * z, yy=y * y, yz=y * z, zz=z * z,
            voxels=1 / area, normal_x=nx, normal_y=ny, normal_z=nz, levelness=abs(nz),
            is_level=1.0 * (abs(nz) > 0.9), is_upright=1.0 * (abs(nz) < 0.2),
            agreement=abs(agreement), roughness=2.0 * surface.roughness[voxel],
            rim=4.0 * surface.rim[voxel], coarseness=4 * np.sqrt(spacing),
            at_border=4.0 * at_border[voxel],
        )  # fmt: skip
        for column in range(CONTEXT):
            sums[patch, column] += area * terms[column]
    return sums, reach


@kernel
def _border_contacts(surface: Surface, of_voxel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One contact for each border voxel: with its nearest neighbour in another patch."""
    centres, normals = surface.centres, surface.normals
    pairs = np.empty((len(of_voxel), 2), np.int32)
    rows = np.empty((len(of_voxel), CONTACT_SUMS))
    count = 0
    for voxel in range(len(of_voxel)):
        slots = slots_in_other_patches(surface, of_voxel, voxel)
        if (slots == 0) | (of_voxel[voxel] < 0):
            continue
        nearest, least = surface.neighbours[voxel, 0], np.inf
        while slots:
            other = surface.neighbours[voxel, u64(lowest_bit(slots))]
            slots &= slots - 1
            square = 1e-12
            for axis in range(3):
                square += (centres[other, axis] - centres[voxel, axis]) ** 2
            nearest, least = other if square < least else nearest, min(square, least)
        gap, spacing = np.sqrt(least), surface.spacing[voxel]
        cosine = bend = step = 0.0
        for axis in range(3):
            offset = centres[nearest, axis] - centres[voxel, axis]
            cosine += normals[voxel, axis] * normals[nearest, axis]
            bend += (normals[nearest, axis] - normals[voxel, axis]) * offset  # > 0: convex
            step += (normals[nearest, axis] + normals[voxel, axis]) * offset
        terms = (
            1.0, centres[voxel, 0] * 1.0, centres[voxel, 1] * 1.0, centres[voxel, 2] * 1.0,
            gap / spacing, abs(cosine), 3 * bend / gap, abs(step) / spacing,
            2.0 * surface.roughness[voxel], 4.0 * surface.rim[voxel],
        )  # fmt: skip
        for column in range(CONTACT_SUMS):
            rows[count, column] = spacing * terms[column]
        pairs[count, 0], pairs[count, 1] = of_voxel[voxel], of_voxel[nearest]
        count += 1
    return pairs[:count], rows[:count]


@kernel
def _join_contacts(pairs: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add up the rows of each unordered pair, and drop a part's contacts with itself."""
    keys = np.empty(len(pairs), np.int64)
    for i in range(len(pairs)):
        low, high = min(pairs[i, 0], pairs[i, 1]), max(pairs[i, 0], pairs[i, 1])
        keys[i] = (i64(low) << 32 | high) if low != high else -1
    numbers, count, _ = number_keys(keys)
    joined = np.empty((count, 2), np.int32)
    for i in range(len(pairs)):
        if numbers[i] >= 0:
            joined[numbers[i], 0], joined[numbers[i], 1] = pairs[i, 0], pairs[i, 1]
    return joined, sum_rows(rows, numbers, count)


@kernel
def _farthest(reach: np.ndarray, group_of_part: np.ndarray, count: int) -> np.ndarray:
    farthest = np.full((count, reach.shape[1]), -np.inf, np.float32)
    for part in range(len(reach)):
        row = group_of_part[part]
        for column in range(reach.shape[1]):
            farthest[row, column] = max(farthest[row, column], reach[part, column])
    return farthest
