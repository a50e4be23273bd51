"""Kernel ridge regression on anchors: the exemplars, merged where there are too many.

It blends nearest neighbour with a linear model, and one solve gives both the fit and every
exemplar's leave-one-out answer.
"""

import numpy as np

from fspc_ros.fewshot.cholesky import factor_of, inverse_diagonal, solve
from fspc_ros.fewshot.prior import Prior
from fspc_ros.fewshot.support import Support
from fspc_ros.fewshot.vectors import products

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
        self._targets = self.anchors.one_hot() * rarity**_RARITY_POWER
        self._factor = factor_of(gram)
        self._coefficients = solve(self._factor, self._targets.T.copy()).astype(np.float32)

    def left_out(self) -> np.ndarray:
        """Each anchor's evidence (anchors, C), had it not been among them."""
        return self._targets - self._coefficients.T / inverse_diagonal(self._factor)[:, None]

    def evidence(self, points: np.ndarray) -> np.ndarray:
        """(N, C) for projected points: about 1 for their class, and about 0 for the others."""
        return self.evidence_of(products(points, self.points))

    def evidence_of(self, cosines: np.ndarray) -> np.ndarray:
        return products(_kernel(cosines), self._coefficients)


def _kernel(cosines: np.ndarray) -> np.ndarray:
    return np.exp(_SHARPNESS * (cosines - 1))
