"""A scikit-learn forest as plain arrays: saved without pickle, and walked by Numba."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.geometry.jit import kernel
from fspc_ros.geometry.sharing import share_rows

_BATCH_ROWS = 1024  # Rows that pass through one tree while it is in the cache.


@dataclass(frozen=True, eq=False)
class Forest:
    """Nodes of all trees, depth first: a split's left child is the next node."""

    roots: np.ndarray  # (trees,)
    columns: np.ndarray  # (nodes,) the feature that a split tests; -1 at a leaf
    thresholds: np.ndarray  # (nodes,)
    targets: np.ndarray  # (nodes,) a split's right child, or a leaf's row of `shares`
    shares: np.ndarray  # (leaves, classes) in 255ths
    importances: np.ndarray  # (features,) mean decrease in impurity

    def __post_init__(self) -> None:
        # The kernel checks no bounds, and these arrays may come from a damaged file.
        nodes, leaf = len(self.columns), self.columns < 0
        sound = (
            len(self.thresholds) == len(self.targets) == nodes
            and np.all((self.roots >= 0) & (self.roots < nodes))
            and np.all(self.columns < len(self.importances))
            and np.all(self.targets > np.where(leaf, -1, np.arange(nodes)))
            and np.all(self.targets < np.where(leaf, len(self.shares), nodes))
        )
        if not sound:
            raise InputError("the model's trees are damaged: train it again")

    @classmethod
    def of(cls, fitted: Any, class_count: int) -> "Forest":
        """From a fitted random forest or extra trees whose classes are below `class_count`."""
        roots, columns, thresholds, targets, shares = [0], [], [], [], []
        leaves = 0
        for tree in (estimator.tree_ for estimator in fitted.estimators_):
            leaf = tree.children_left < 0
            columns.append(np.where(leaf, -1, tree.feature))
            thresholds.append(_rounded_down(tree.threshold))
            rows = leaves + np.cumsum(leaf) - 1
            targets.append(np.where(leaf, rows, roots[-1] + tree.children_right))
            votes = tree.value[leaf, 0]
            shares.append(np.zeros((len(votes), class_count), np.uint8))
            shares[-1][:, fitted.classes_] = np.rint(255 * votes / votes.sum(axis=1, keepdims=True))
            roots.append(roots[-1] + tree.node_count)
            leaves += len(votes)
        return cls(
            np.array(roots[:-1], np.int32),
            np.concatenate(columns).astype(np.int16),
            np.concatenate(thresholds),
            np.concatenate(targets).astype(np.int32),
            np.concatenate(shares),
            fitted.feature_importances_.astype(np.float32),
        )

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """(N, classes) for features (N, F)."""
        if features.shape[1] != len(self.importances):
            raise InputError(
                f"the model expects {len(self.importances)} features, and this release computes "
                f"{features.shape[1]}: train it again"
            )
        votes = np.zeros((len(features), self.shares.shape[1]), np.float32)
        features = np.ascontiguousarray(features, np.float32)
        trees = self.roots, self.columns, self.thresholds, self.targets, self.shares

        def vote(rows: slice) -> None:
            _vote(*trees, features[rows], votes[rows])

        share_rows(vote, len(features), math.ceil(len(features) / _BATCH_ROWS))
        return votes / np.float32(255 * len(self.roots))


def fit_in_threads(
    forest: Any, features: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> Any:
    """Fit a scikit-learn forest on the threads that we may use."""
    # Its threads race to reset the process's warning filters, lose them, and warn of the loss.
    with warnings.catch_warnings(record=True):
        return forest.set_params(n_jobs=numba.get_num_threads()).fit(features, labels, weights)


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """To float32, such that every float32 feature stays on its side."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@kernel
def _vote(
    roots: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    features: np.ndarray,
    votes: np.ndarray,
) -> None:
    for root in roots:
        for row in range(len(features)):
            node = np.uint64(root)
            while columns[node] >= 0:
                left = features[row, np.uint64(columns[node])] <= thresholds[node]
                node = node + np.uint64(1) if left else np.uint64(targets[node])
            for label in range(shares.shape[1]):
                votes[row, label] += shares[np.uint64(targets[node]), label]
