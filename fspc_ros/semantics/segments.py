"""The segmenter on whole scans: a patch for every point of a tile, and which way is up."""

import numpy as np
from scipy.spatial import cKDTree

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.segmentation.segmenter import Segmentation, Segmenter

_UP_POINTS = 150_000
_UPRIGHT_COSINE = 0.999


def split_tile(segmenter: Segmenter, xyz: np.ndarray) -> tuple[Segmentation, np.ndarray]:
    """The segmentation, and each point's voxel in it; a stray point borrows the nearest patch's."""
    # `keep_fog`: woodland fills its volume as noise does, and needs labels too.
    segmentation = segmenter.split(xyz, up=(0, 0, 1), is_view=False, keep_fog=True)
    voxel_of_point = segmentation.voxels.of_point.copy()
    stray = np.append(segmentation.patch_of_voxel, -1)[voxel_of_point] < 0
    if stray.any() and not stray.all():
        placed = cKDTree(xyz[~stray], leafsize=64, balanced_tree=False, compact_nodes=False)
        voxel_of_point[stray] = voxel_of_point[~stray][placed.query(xyz[stray])[1]]
    return segmentation, voxel_of_point


def find_up(xyz: np.ndarray, voxel_size: float) -> tuple[float, float, float]:
    """+z, as maps have it; but in one sensor's view, up is estimated from the scene.

    A registered scan is never turned: a narrow corridor's wall could pass for its floor.
    """
    segmenter = Segmenter(SegmentationSettings(voxel_size=voxel_size))
    found = segmenter.split(xyz[:: 1 + len(xyz) // _UP_POINTS])
    if not found.sample.is_view or found.up[2] > _UPRIGHT_COSINE:
        return 0.0, 0.0, 1.0
    x, y, z = found.up.tolist()
    return x, y, z
