"""Kernel ridge regression on anchors: the exemplars, merged where there are too many.

It blends nearest neighbour with a linear model, and one solve gives both the fit and every
exemplar's leave-one-out answer.
"""

import numpy as np

from fspc_ros.fewshot.prior import Prior
from fspc_ros.fewshot.support import Support
from fspc_ros.fewshot.vectors import products
from fspc_ros.geometry.jit import kernel, u64

MAX_ANCHORS = 400  # or one a class
_SHARPNESS = 2.5  # of the kernel exp(sharpness * (cosine - 1))
_RIDGE = 0.08
_RARITY_POWER = 0.2
_PLENTY = 16  # exemplars, from which a class is not rare


class Ridge:
    def __init__(self, support: Support, prior: Prior) -> None:
        self.prior = prior
        self.anchors = support.condensed(MAX_ANCHORS).by_class()
        self.points = prior.project(self.anchors.features)
        self.cosines = products(self.points, self.points)
        gram = _kernel(self.cosines.astype(np.float64))
        gram[np.diag_indices_from(gram)] += _RIDGE / self.anchors.weights
        # Evidence grows with a class's exemplars, so a rare class's is raised to match.
        counts = np.minimum(np.bincount(self.anchors.classes, self.anchors.weights), _PLENTY)
        rarity = np.exp(np.log(counts).mean()) / counts
        targets = self.anchors.one_hot() * rarity**_RARITY_POWER
        coefficients, leverage = solve(gram, targets.T.copy())
        self._coefficients = coefficients.astype(np.float32)  # (C, anchors)
        self.left_out = targets - coefficients.T / leverage[:, None]
        """Each anchor's evidence (anchors, C), had it not been among them."""

    def evidence(self, points: np.ndarray) -> np.ndarray:
        """(N, C) for projected points: about 1 for their class, and about 0 for the others."""
        return self.evidence_of(products(points, self.points))

    def evidence_of(self, cosines: np.ndarray) -> np.ndarray:
        return products(_kernel(cosines), self._coefficients)


def _kernel(cosines: np.ndarray) -> np.ndarray:
    return np.exp(_SHARPNESS * (cosines - 1))


@kernel
def solve(gram: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`targets @ inv(gram)`, and the inverse's diagonal. `gram` is positive definite.

    By Cholesky's factor. LAPACK would wait for its threads, which a busy robot may not run.
    """
    count = len(gram)
    factor, inverse = np.zeros((count, count)), np.zeros((count, count))
    for i in range(count):
        for j in range(i + 1):
            rest = gram[i, j]
            for k in range(u64(j)):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = rest / factor[j, j] if j < i else np.sqrt(max(rest, 1e-12))
    for j in range(count):  # Row j of `inverse` is column j of the factor's inverse.
        for i in range(j, count):
            rest = 1.0 * (i == j)
            for k in range(u64(j), u64(i)):
                rest -= factor[i, k] * inverse[j, k]
            inverse[j, i] = rest / factor[i, i]
    solved, diagonal = np.empty_like(targets), np.zeros(count)
    for row in range(len(targets)):
        half = np.zeros(count)
        for j in range(count):
            for k in range(u64(j), u64(count if targets[row, j] else j)):
                half[k] += targets[row, j] * inverse[j, k]
        for j in range(count):
            total = 0.0
            for k in range(u64(j), u64(count)):
                total += inverse[j, k] * half[k]
            solved[row, j] = total
    for j in range(count):
        for k in range(count):
            diagonal[j] += inverse[j, k] ** 2
    return solved, diagonal
