"""Small operations on rows of feature vectors."""

from collections.abc import Callable

import numpy as np

from fspc_ros.compute import one_blas_thread
from fspc_ros.geometry.bits import in_words, keep_smallest
from fspc_ros.geometry.jit import f32, floats, kernel
from fspc_ros.geometry.sharing import share_rows

_ROWS_AT_ONCE = 2048  # More than the kept map has, so that its refits stay on their own thread.


def in_blocks(
    work: Callable[[np.ndarray], tuple[np.ndarray, ...]], rows: np.ndarray
) -> list[np.ndarray]:
    """The arrays of `work(rows)`, made in blocks, which bound the memory and share the cores."""
    pieces = max(-(-len(rows) // _ROWS_AT_ONCE), 1)
    blocks = share_rows(lambda some: work(rows[some]), len(rows), pieces)
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def unit(rows: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The direction of each row from `origin`, in float32."""
    return _directions(floats(rows), floats(origin))


@one_blas_thread()
def products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b.T` in float32, on the calling thread."""
    return floats(a) @ floats(b).T


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(len(a), len(b))."""
    squares = products(a, b)
    _to_squared_distances(squares, _squared_lengths(a), _squared_lengths(b))
    return squares


def nearest(queries: np.ndarray, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Indices and squared distances of each query's nearest rows, nearest first."""
    count = min(count, len(rows))
    indices, squares = in_blocks(
        lambda some: _smallest(squared_distances(some, rows), count), queries
    )
    return indices, squares


def group_sums(
    rows: np.ndarray, groups: np.ndarray, count: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """(count, D) weighted sums of the rows (N, D) of each group."""
    sums = np.zeros((count, rows.shape[1]), np.float32)
    weights = np.ones(len(rows)) if weights is None else weights
    _add_rows(floats(rows), groups.astype(np.int64), floats(weights), sums)
    return sums


def group_means(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    sizes = np.maximum(np.bincount(groups, minlength=count), 1).astype(np.float32)
    return group_sums(rows, groups, count) / sizes[:, None]


def _squared_lengths(rows: np.ndarray) -> np.ndarray:
    return floats(np.einsum("ij,ij->i", rows, rows))


@kernel
def _directions(rows: np.ndarray, origin: np.ndarray) -> np.ndarray:
    directions = np.empty_like(rows)
    for i in range(len(rows)):
        square = f32(0)
        for column in range(len(origin)):
            square += (rows[i, column] - origin[column]) ** 2
        length = max(np.sqrt(square), f32(1e-12))
        for column in range(len(origin)):
            directions[i, column] = (rows[i, column] - origin[column]) / length
    return directions


@kernel
def _to_squared_distances(products: np.ndarray, of_row: np.ndarray, of_column: np.ndarray) -> None:
    for i in range(len(of_row)):
        for j in range(len(of_column)):
            products[i, j] = max(of_row[i] + of_column[j] - f32(2) * products[i, j], f32(0))


@kernel
def _smallest(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's smallest, in order."""
    columns = np.zeros((len(values), count), np.int64)
    smallest = np.full((len(values), count), np.inf, np.float32)
    row = np.full(in_words(values.shape[1]), np.inf, np.float32)
    for i in range(len(values)):
        for column in range(values.shape[1]):
            row[column] = values[i, column]
        keep_smallest(row, smallest[i], columns[i])
    return columns, smallest


@kernel
def _add_rows(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(rows)):
        row, weight, total = rows[i], weights[i], sums[groups[i]]
        for column in range(len(row)):
            total[column] += weight * row[column]
