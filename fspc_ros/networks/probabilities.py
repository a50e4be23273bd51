"""From logits to probabilities."""

import numpy as np


def row_maxima(rows: np.ndarray) -> np.ndarray:
    """Over the last axis. NumPy reduces many short rows several times faster as columns."""
    return np.ascontiguousarray(rows.T).max(axis=0).T


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - row_maxima(logits)[..., None])
    return odds / np.einsum("...i->...", odds)[..., None]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-logits, 50)))
