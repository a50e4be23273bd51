"""From classes to instances: the connected parts of each class, and whole objects."""

import numpy as np
from scipy.spatial import cKDTree

from fspc_ros.geometry.cells import Cells, around, cells_of, columns_of
from fspc_ros.geometry.grouping import number_keys
from fspc_ros.geometry.jit import kernel

_MIN_POINTS = 20  # A smaller instance is a fragment.
_FRAGMENT_REACH = 5  # in gaps
_SEARCH_STRIDE = 6  # Fragments are matched against only every n-th point, for speed.


def instances_of(
    xyz: np.ndarray, labels: np.ndarray, objects: np.ndarray, gap: float
) -> np.ndarray:
    """An instance for each class within an object; outside any (-1), for each connected part."""
    parts = connected_parts(xyz, np.where(objects < 0, labels, -1), gap)
    keys = np.where(objects < 0, parts, (objects.astype(np.int64) + 1) << 32 | labels)
    return _merge_fragments(xyz, labels, number_keys(keys)[0], _FRAGMENT_REACH * gap)


def _merge_fragments(
    xyz: np.ndarray, labels: np.ndarray, instances: np.ndarray, reach: float
) -> np.ndarray:
    """Fragments join the nearest large instance of their class, or else each other."""
    is_small = (np.bincount(instances + 1) < _MIN_POINTS)[instances + 1]
    small, large = np.flatnonzero(is_small), np.flatnonzero(~is_small)[::_SEARCH_STRIDE]
    # The class as a fourth coordinate puts the others out of reach.
    queries, places = (np.c_[xyz[rows], 2 * reach * labels[rows]] for rows in (small, large))
    tree = cKDTree(places, leafsize=32, balanced_tree=False, compact_nodes=False)
    nearest = tree.query(queries, distance_upper_bound=reach)[1]
    near = nearest < len(large)
    instances[small[near]] = instances[large[nearest[near]]]
    alone = small[~near]
    parts = connected_parts(xyz[alone], labels[alone], reach)
    instances[alone] = np.where(parts < 0, -1, parts + len(xyz))
    return number_keys(instances.astype(np.int64))[0]


def connected_parts(xyz: np.ndarray, labels: np.ndarray, gap: float) -> np.ndarray:
    """DBSCAN with a minimum of one point, within each label. The label -1 stays -1.

    `xyz` (N, 3) is float32, near the origin and thinned: the cost grows with the points in a `gap`.
    """
    parts = np.full(len(xyz), -1, np.int32)
    rows = np.flatnonzero(labels >= 0)
    points = xyz[rows]
    roots = _link(points, labels[rows].astype(np.int32), cells_of(points, gap), gap)
    parts[rows] = number_keys(roots)[0]
    return parts


@kernel
def _link(points: np.ndarray, labels: np.ndarray, cells: Cells, gap: float) -> np.ndarray:
    parent = np.arange(len(points))
    limit = np.float32(gap * gap)
    for cell in range(len(cells.starts) - 1):
        others = around(cells, cell)
        columns, kinds = columns_of(points, others), labels[others]
        # Cached union-find roots: most pairs are joined already, and can be skipped.
        roots = np.empty(len(others), np.int32)
        for i in range(len(others)):
            roots[i] = _root(parent, others[i])
        for point in cells.members[cells.starts[cell] : cells.starts[cell + 1]]:
            x, y, z, root = (
                points[point, 0],
                points[point, 1],
                points[point, 2],
                _root(parent, point),
            )
            for i in range(len(others)):
                if roots[i] != root and kinds[i] == labels[point]:
                    dx, dy, dz = columns[0, i] - x, columns[1, i] - y, columns[2, i] - z
                    if dx * dx + dy * dy + dz * dz <= limit:
                        other = _root(parent, others[i])
                        parent[max(root, other)] = min(root, other)
                        root = roots[i] = min(root, other)
    for point in range(len(points)):
        parent[point] = _root(parent, point)
    return parent


@kernel
def _root(parent: np.ndarray, point: int) -> int:
    while parent[point] != point:
        parent[point] = parent[parent[point]]
        point = parent[point]
    return point
