"""What the network would take for objects, having seen only furnished rooms: noise, bare planes."""

import numpy as np

from fspc_ros.geometry.grouping import look_up, number_keys, sum_rows
from fspc_ros.geometry.surface import Surface
from fspc_ros.geometry.voxels import Voxels, grid_keys

# Fog is judged in cubes that are thicker than a noisy surface and hold enough voxels to tell.
_CUBE_EDGE, _CUBE_VOXELS = 8.0, 30
_FILLED = 0.5  # a cube's least spread over its greatest: 0 for a plane, 1 for an even fill
_JUDGED_VOXELS = 100_000  # about; whole cubes are sampled, as thinning them would blur surfaces
_FOG_SHARE = 0.8  # of the voxels, in filled cubes; a scan of one tree has about 0.75
_ABOVE_FOG = 4  # times the points of a usual voxel, from which a voxel is taken for a surface

# Random points have a roughness of about 0.73 at any density, and nearly a voxel each.
_RANDOM_ROUGHNESS, _RANDOM_POINTS = 0.69, 1.5
# With few neighbours they look smoother, but are then far sparser than the cloud's surfaces.
_STRAY_ROUGHNESS, _STRAY_POINTS, _STRAY_SPACING = 0.3, 1.15, 2.0
_FLAT_ROUGHNESS = 0.3

_PLANE_VOXELS = 400  # that a plane is fitted to
_THIN = 0.1  # a plane's thickness over its width
_BACKDROP_SHARE, _MOST_BEHIND = 0.4, 0.03  # of the voxels


def without_fog(voxels: Voxels, sizes: np.ndarray, unit: float) -> tuple[Voxels, np.ndarray]:
    """If most voxels fill a volume, only those that stand out by their points.

    `sizes` are the voxels' edges in multiples of `unit` metres, and are returned for those kept.
    """
    while len(sizes) and _filled_share(voxels.centres / (unit * sizes[:, None])) > _FOG_SHARE:
        kept = voxels.counts >= _ABOVE_FOG * np.median(voxels.counts)
        of_run = look_up(np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32), voxels.of_run)
        voxels = Voxels(voxels.centres[kept], voxels.counts[kept], voxels.run_starts, of_run)
        sizes = sizes[kept]
    return voxels, sizes


def _filled_share(grid: np.ndarray) -> float:
    """The share of voxels (V, 3), in voxel edges, whose cube they fill in all three directions."""
    grid, edge = grid - grid.min(axis=0), _CUBE_EDGE
    while True:
        cube_of, cubes, _ = number_keys(grid_keys(grid, edge))
        counts = np.bincount(cube_of, minlength=cubes)
        usual = np.median(counts[cube_of[:: 1 + len(grid) // _JUDGED_VOXELS]])
        if usual >= min(_CUBE_VOXELS, len(grid)):
            break
        edge *= 1.5
    # A cube at the fog's rim is cut thin or nearly empty, and has no say.
    judged = np.flatnonzero(counts >= usual / 2)[:: 1 + len(grid) // _JUDGED_VOXELS]
    rows = np.flatnonzero(np.isin(cube_of, judged))
    grid, cube_of = grid[rows], cube_of[rows]
    offsets = grid - (sum_rows(grid, cube_of, cubes) / counts[:, None])[cube_of]
    products = (offsets[:, :, None] * offsets[:, None]).reshape(-1, 9)
    variances = np.linalg.eigvalsh(sum_rows(products, cube_of, cubes)[judged].reshape(-1, 3, 3))
    filled = variances[:, 0] > _FILLED**2 * variances[:, 2]
    return float(np.average(filled, weights=counts[judged]))


def is_scatter(
    surface: Surface, points: np.ndarray, part_of_voxel: np.ndarray, parts: int
) -> np.ndarray:
    """Which parts are stray returns. `points` counts those of each voxel."""
    points = _means(points, part_of_voxel, parts)
    if points.min() >= _RANDOM_POINTS:  # As in any camera's view.
        return np.zeros(parts, bool)
    spacing = surface.spacing / surface.sizes
    flat = spacing[surface.roughness < _FLAT_ROUGHNESS]
    usual = np.median(flat) if len(flat) > 0.05 * len(spacing) else 0.0
    roughness, spacing = (_means(v, part_of_voxel, parts) for v in (surface.roughness, spacing))
    random = (roughness > _RANDOM_ROUGHNESS) & (points < _RANDOM_POINTS)
    sparse = (points < _STRAY_POINTS) & (spacing > _STRAY_SPACING * usual)
    return random | (sparse & (roughness > _STRAY_ROUGHNESS))


def is_backdrop(
    surface: Surface, part_of_voxel: np.ndarray, parts: int, is_view: bool
) -> np.ndarray:
    """Which parts lie in a plane that makes up much of the cloud and has nothing behind it.

    That is a ceiling, a wall or a floor, whichever way it faces.
    """
    none = np.zeros(parts, bool)
    largest = np.flatnonzero(part_of_voxel == np.bincount(part_of_voxel + 1)[1:].argmax())
    members = surface.centres[largest[:: 1 + len(largest) // _PLANE_VOXELS]].astype(float)
    for _ in range(2):  # The second fit is without the strays that the part took in.
        middle = members.sum(axis=0) / len(members)
        variances, axes = np.linalg.eigh((members - middle).T @ (members - middle))
        offsets = np.abs((members - middle) @ axes[:, 0])
        usual = np.sort(offsets)[len(offsets) // 2]
        members = members[offsets <= 5 * usual + 1e-6]
    if variances[0] >= _THIN**2 * variances[1]:
        return none
    # Heights are positive on the side of the origin, where a view's sensor is.
    normal = (axes[:, 0] * np.copysign(1, -middle @ axes[:, 0])).astype(np.float32)
    heights = surface.centres @ normal - float(middle @ normal)
    tolerance = 4 * float(usual) + 0.1 * surface.sizes
    within = np.abs(heights) < tolerance
    inside, behind, before = (
        np.count_nonzero(side) / len(heights)
        for side in (within, heights < -2 * tolerance, heights > 2 * tolerance)
    )
    if inside < _BACKDROP_SHARE or min(behind, 1 if is_view else before) > _MOST_BEHIND:
        return none
    return _means(within, part_of_voxel, parts) > 0.8


def _means(values: np.ndarray, part_of_voxel: np.ndarray, parts: int) -> np.ndarray:
    sums, counts = (np.bincount(part_of_voxel + 1, each, parts + 1)[1:] for each in (values, None))
    return sums / np.maximum(counts, 1)
