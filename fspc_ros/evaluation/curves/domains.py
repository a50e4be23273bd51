"""Labelled samples, objects or points, as the learning curves use them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.evaluation.curves.airborne import airborne_features
from fspc_ros.evaluation.curves.learners import Learner, ObjectLearner, PointLearner
from fspc_ros.fewshot.classifier import FewShotClassifier
from fspc_ros.fewshot.support import Support
from fspc_ros.semantics.room import Room

MAX_TESTED = 30_000
_BLOCKS_A_SIDE = 8


@dataclass(frozen=True, eq=False)
class Domain:
    samples: Support
    groups: np.ndarray  # (N,) samples of one group are all in the pool, or all tested
    learner: Learner

    @classmethod
    def of_objects(
        cls,
        clouds: Sequence[np.ndarray],
        labels: Sequence[str],
        names: Sequence[str],
        classifier: FewShotClassifier,
    ) -> "Domain":
        classes = np.array([names.index(label) for label in labels], np.int64)
        points = classifier.prior.project(classifier.describe(clouds))
        learner = ObjectLearner(classifier.prior.centred())
        return cls(Support.of(points, classes, len(names)), np.arange(len(classes)), learner)

    @classmethod
    def of_points(cls, scan: Room, numbers: Sequence[int]) -> "Domain":
        """`numbers` are all the labels, ascending. Each feature is standardised over the scan."""
        scan = scan.take(np.flatnonzero(np.isfinite(scan.xyz).all(axis=1)))
        labelled = scan.labels >= 0
        if not labelled.any():
            raise InputError(f"{scan.name} has no labelled points")
        features = airborne_features(scan.xyz)[labelled]
        features -= features.mean(axis=0, dtype=np.float64)
        features /= features.std(axis=0, dtype=np.float64) + 1e-6
        # Neighbours share their features, so whole blocks of the scan are held out.
        plan = scan.xyz[labelled, :2] - scan.xyz[labelled, :2].min(axis=0)
        blocks = (plan * (_BLOCKS_A_SIDE / (plan.max(axis=0) + 1e-3))).astype(np.int64)
        samples = Support.of(
            features, np.searchsorted(numbers, scan.labels[labelled]), len(numbers)
        )
        return cls(samples, blocks @ np.array([_BLOCKS_A_SIDE, 1]), PointLearner())

    def split(self, rng: np.random.Generator) -> tuple[Support, Support]:
        """The pool that may be asked about, and the test samples: half of the groups each."""
        groups = rng.permutation(np.unique(self.groups))
        if len(groups) < 4 or len(np.unique(self.samples.classes)) < 2:
            raise InputError("a learning curve needs two classes, and four objects or places")
        tested = np.isin(self.groups, groups[::2])
        test = rng.permutation(np.flatnonzero(tested))[:MAX_TESTED]
        return self.samples.take(~tested), self.samples.take(test)
