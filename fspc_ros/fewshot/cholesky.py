"""Solving with a positive definite matrix, on the calling thread.

LAPACK would wait for its other threads, which a busy robot may not run for milliseconds.
"""

import numpy as np

from fspc_ros.geometry.jit import inline_kernel, kernel, u64


@kernel
def factor_of(matrix: np.ndarray) -> np.ndarray:
    """The lower triangle L for which `L @ L.T` is the matrix."""
    factor = np.zeros_like(matrix)
    for j in range(len(matrix)):
        factor[j, j] = np.sqrt(max(matrix[j, j] - _dot(factor, j, factor, j, 0, j), 1e-12))
        for i in range(j + 1, len(matrix)):
            factor[i, j] = (matrix[j, i] - _dot(factor, i, factor, j, 0, j)) / factor[j, j]
    return factor


@kernel
def solve(factor: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """`targets @ inv(matrix)`."""
    solved = targets.copy()
    for row in range(len(solved)):
        _substitute(factor, solved, row, 0)
        for i in range(len(factor) - 1, -1, -1):
            solved[row, i] = known = solved[row, i] / factor[i, i]
            for k in range(u64(i)):
                solved[row, k] -= known * factor[i, k]
    return solved


@kernel
def inverse_diagonal(factor: np.ndarray) -> np.ndarray:
    """The diagonal of `inv(matrix)`."""
    columns, diagonal = np.eye(len(factor)), np.empty(len(factor))
    for j in range(len(factor)):
        _substitute(factor, columns, j, j)
        diagonal[j] = _dot(columns, j, columns, j, j, len(factor))
    return diagonal


@inline_kernel
def _substitute(factor: np.ndarray, rows: np.ndarray, row: int, first: int) -> None:
    """Multiply a row, which is 0 before `first`, by the factor's inverse."""
    for i in range(first, len(factor)):
        rows[row, i] = (rows[row, i] - _dot(factor, i, rows, row, first, i)) / factor[i, i]


@inline_kernel
def _dot(a: np.ndarray, i: int, b: np.ndarray, j: int, start: int, stop: int) -> float:
    total = 0.0
    for k in range(u64(start), u64(stop)):
        total += a[i, k] * b[j, k]
    return total
