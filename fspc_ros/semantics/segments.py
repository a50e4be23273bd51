"""The segmenter on whole scans: a patch for every point of a tile, and which way is up."""

import numpy as np
from scipy.spatial import cKDTree

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.segmentation.segmenter import Segmentation, Segmenter

_UP_POINTS = 300_000
_UPRIGHT_COSINE = 0.98


def split_tile(segmenter: Segmenter, xyz: np.ndarray) -> tuple[Segmentation, np.ndarray]:
    """The segmentation, and each point's voxel in it; a stray point borrows the nearest patch's."""
    segmentation = segmenter.split(xyz, up=(0, 0, 1), is_view=False)
    voxel_of_point = segmentation.voxels.of_point.copy()
    stray = np.append(segmentation.patch_of_voxel, -1)[voxel_of_point] < 0
    if stray.any() and not stray.all():
        placed = cKDTree(xyz[~stray], leafsize=64, balanced_tree=False, compact_nodes=False)
        voxel_of_point[stray] = voxel_of_point[~stray][placed.query(xyz[stray])[1]]
    return segmentation, voxel_of_point


def find_up(xyz: np.ndarray, voxel_size: float) -> tuple[float, float, float]:
    """+z, as maps have it, unless the scan is one sensor's view or plainly lies on its side."""
    sample = xyz[:: 1 + len(xyz) // _UP_POINTS]
    if len(sample) < len(xyz):
        # The densest look at the middle of the scan says more than a thin one at all of it.
        middle = np.nanmedian(sample, axis=0)
        reach = np.nanquantile(np.abs(sample - middle).max(axis=1), len(sample) / len(xyz))
        sample = xyz[np.abs(xyz - middle).max(axis=1) <= max(reach, 150 * voxel_size)]
    found = Segmenter(SegmentationSettings(voxel_size=voxel_size)).split(sample)
    if abs(found.up[2]) > _UPRIGHT_COSINE and not found.sample.is_view:
        return 0.0, 0.0, 1.0
    x, y, z = found.up.tolist()
    return x, y, z
