"""Small operations on rows of feature vectors."""

import numpy as np

from fspc_ros.geometry.jit import kernel

_ROWS_AT_ONCE = 2048
_WORTH_THREADS = 100_000_000  # multiplications


def unit(rows: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows / np.maximum(lengths, 1e-12)[:, None]


def products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b.T` in float32. All but large ones stay on the calling thread.

    BLAS would share a frame's work with a thread that a busy robot may not run for milliseconds.
    """
    a, b = np.require(a, np.float32, ("C", "W")), np.require(b, np.float32, ("C", "W"))
    if a.size * len(b) > _WORTH_THREADS:
        return a @ b.T
    found = np.empty((len(a), len(b)), np.float32)
    _fill_products(a, b, found)
    return found


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(len(a), len(b))."""
    squares = products(-2 * a, b)
    squares += np.einsum("ij,ij->i", a, a)[:, None]
    squares += np.einsum("ij,ij->i", b, b)
    return np.maximum(squares, 0, out=squares)


def nearest(queries: np.ndarray, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Indices and squared distances of each query's nearest rows, nearest first."""
    count = min(count, len(rows))
    indices = np.empty((len(queries), count), np.int64)
    squares = np.empty((len(queries), count), np.float32)
    for start in range(0, len(queries), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        block = squared_distances(queries[part], rows)
        if count == 1:
            found = block.argmin(axis=1)[:, None]
        else:
            found = np.argpartition(block, count - 1, axis=1)[:, :count]
            found = np.take_along_axis(found, np.take_along_axis(block, found, 1).argsort(1), 1)
        indices[part], squares[part] = found, np.take_along_axis(block, found, 1)
    return indices, squares


def group_sums(
    rows: np.ndarray, groups: np.ndarray, count: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """(count, D) weighted sums of the rows (N, D) of each group."""
    sums = np.zeros((count, rows.shape[1]), np.float32)
    weights = np.ones(len(rows)) if weights is None else weights
    rows = np.require(rows, np.float32, ("C", "W"))
    _add_rows(rows, groups.astype(np.int64), weights.astype(np.float32), sums)
    return sums


def group_means(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    sizes = np.maximum(np.bincount(groups, minlength=count), 1).astype(np.float32)
    return group_sums(rows, groups, count) / sizes[:, None]


@kernel
def _fill_products(a: np.ndarray, b: np.ndarray, found: np.ndarray) -> None:
    """Four rows against two, so that each loaded vector is used several times."""
    last_a, last_b = len(a) - 1, len(b) - 1
    for i0 in range(0, len(a), 4):
        i1, i2, i3 = min(i0 + 1, last_a), min(i0 + 2, last_a), min(i0 + 3, last_a)
        for j0 in range(0, len(b), 2):
            j1 = min(j0 + 1, last_b)
            p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = np.float32(0)
            for k in range(a.shape[1]):
                a0, a1, a2, a3, p, q = a[i0, k], a[i1, k], a[i2, k], a[i3, k], b[j0, k], b[j1, k]
                p0, p1, p2, p3 = p0 + a0 * p, p1 + a1 * p, p2 + a2 * p, p3 + a3 * p
                q0, q1, q2, q3 = q0 + a0 * q, q1 + a1 * q, q2 + a2 * q, q3 + a3 * q
            found[i0, j0], found[i1, j0], found[i2, j0], found[i3, j0] = p0, p1, p2, p3
            found[i0, j1], found[i1, j1], found[i2, j1], found[i3, j1] = q0, q1, q2, q3


@kernel
def _add_rows(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(rows)):
        row, weight, total = rows[i], weights[i], sums[groups[i]]
        for column in range(len(row)):
            total[column] += weight * row[column]
