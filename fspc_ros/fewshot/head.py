"""What the feature space says of an object: its class, and whether it is of any taught one."""

from typing import NamedTuple

import numpy as np

from fspc_ros.fewshot.prior import Prior
from fspc_ros.fewshot.support import Support
from fspc_ros.fewshot.vectors import sigmoid, softmax

MAX_ANCHORS = 320
MAX_REJECTIONS = 256  # the newest count
_SHARPNESS = 2.5  # of the kernel exp(sharpness * (cosine - 1))
_RIDGE = 0.08
_GAINS = np.geomspace(2, 16, 19, dtype=np.float32)  # from evidence to log odds
_USUAL_GAIN = 7.0
_GAIN_SPREAD = 0.2  # of its logarithm between tasks
_KIN_LOG_ODDS = 1.2  # of being familiar, for an object as near as kin usually are
_VETO_SLOPE = 60.0


class Verdict(NamedTuple):
    probabilities: np.ndarray  # (N, C), given that the object is of a taught class
    familiarity: np.ndarray  # (N,) the chance that it is
    likeness: np.ndarray  # (N,) the cosine to the nearest anchor
    allowed: np.ndarray  # (N, C) near 0 where the user rejected the class for such an object


class Head:
    """Kernel ridge regression on anchors: the exemplars, merged where there are too many.

    It blends nearest neighbour with a linear model, and one solve gives both the fit and every
    exemplar's leave-one-out answer, which calibrates the probabilities to this user's classes.
    """

    def __init__(self, support: Support, prior: Prior, rejected: Support | None = None) -> None:
        self.prior = prior
        self.anchors = support.condensed(MAX_ANCHORS).by_class()
        self.points = prior.project(self.anchors.features)
        cosines = self.points @ self.points.T
        inverse = np.linalg.inv(_kernel(cosines) + np.diag(_RIDGE / self.anchors.weights))
        self._coefficients = inverse @ self.anchors.one_hot()
        self._starts = self.anchors.class_starts()
        self._gain = self._calibrated_gain(inverse.diagonal())
        self.thresholds, self._slope = self._familiarity_scale(cosines)
        self._rejected = None
        if rejected:
            self._rejected = rejected.take(np.arange(len(rejected))[-MAX_REJECTIONS:]).by_class()
            self._rejected_points = prior.project(self._rejected.features)

    def evidence(self, points: np.ndarray) -> np.ndarray:
        """(N, C) for projected points: about 1 for their class, and about 0 for the others."""
        return _kernel(points @ self.points.T) @ self._coefficients

    def judge(self, points: np.ndarray) -> Verdict:
        cosines = points @ self.points.T
        by_class = np.maximum.reduceat(cosines, self._starts, axis=1)
        allowed = self._allowed(points, by_class)
        logits = self._gain * (_kernel(cosines) @ self._coefficients) + np.log(allowed)
        familiarity = (self.familiarity(by_class - self.thresholds) * allowed).max(axis=1)
        return Verdict(softmax(logits), familiarity, by_class.max(axis=1), allowed)

    def familiarity(self, margins: np.ndarray) -> np.ndarray:
        """From the amounts by which cosines exceed their thresholds."""
        return sigmoid(self._slope * margins.astype(np.float64))

    def _allowed(self, points: np.ndarray, by_class: np.ndarray) -> np.ndarray:
        """A class is vetoed for what is nearer to one of its rejections than to its exemplars."""
        allowed = np.ones_like(by_class)
        if self._rejected is not None:
            classes, starts = np.unique(self._rejected.classes, return_index=True)
            against = np.maximum.reduceat(points @ self._rejected_points.T, starts, axis=1)
            allowed[:, classes] = sigmoid(_VETO_SLOPE * (by_class[:, classes] - against))
        return allowed

    def _calibrated_gain(self, leverage: np.ndarray) -> float:
        """The gain that best explains the left-out exemplars, drawn towards the usual one."""
        classes, taught = self.anchors.classes, self.anchors.weights >= 1
        rows = np.flatnonzero(taught & (np.bincount(classes, taught)[classes] > 1))
        left_out = self.anchors.one_hot()[rows] - self._coefficients[rows] / leverage[rows, None]
        chances = softmax(_GAINS[:, None, None] * left_out)[:, np.arange(len(rows)), classes[rows]]
        surprise = np.log(_GAINS / _USUAL_GAIN) ** 2 / (2 * _GAIN_SPREAD**2)
        return float(_GAINS[np.argmin(surprise - np.log(chances + 1e-3).sum(axis=1))])

    def _familiarity_scale(self, cosines: np.ndarray) -> tuple[np.ndarray, float]:
        """Each class's threshold on the cosine, half way from strangers to kin, and the slope."""
        classes, count = self.anchors.classes, self.anchors.class_count
        kin, strangers = self.prior.expected(np.bincount(classes, self.anchors.weights))
        thresholds = (kin + strangers) / 2
        slope = _KIN_LOG_ODDS / max(float((kin - thresholds).mean()), 0.03)
        if count > 2:
            # Where the user's classes all resemble each other, as machine parts do, so will the
            # strangers. Likeness within a class is no guide: it may be views of one object.
            rivals = np.where(classes[:, None] == classes, -1, cosines).max(axis=1)
            own = np.quantile(rivals, 0.25) - 0.5 / slope
            # With many classes every exemplar finds some near rival, which says nothing.
            trust = (count - 2) / (count - 1) * min(1, 16 / count)
            thresholds += trust * np.maximum(own - thresholds, 0)
        return np.minimum(thresholds, 0.98).astype(np.float32), slope


def _kernel(cosines: np.ndarray) -> np.ndarray:
    return np.exp(_SHARPNESS * (cosines - 1))
