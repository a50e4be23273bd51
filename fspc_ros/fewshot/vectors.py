"""Small operations on rows of feature vectors."""

import numpy as np

from fspc_ros.geometry.jit import kernel

_ROWS_AT_ONCE = 2048


def unit(rows: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows / np.maximum(lengths, 1e-12)[:, None]


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(logits, -50, 50)))


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(len(a), len(b))."""
    squares = a @ (-2 * b).T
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
    rows = np.require(rows, np.float32, "CW")
    _add_rows(rows, groups.astype(np.int64), weights.astype(np.float32), sums)
    return sums


def group_means(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    sizes = np.maximum(np.bincount(groups, minlength=count), 1).astype(np.float32)
    return group_sums(rows, groups, count) / sizes[:, None]


@kernel
def _add_rows(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(rows)):
        row, weight, total = rows[i], weights[i], sums[groups[i]]
        for column in range(len(row)):
            total[column] += weight * row[column]
