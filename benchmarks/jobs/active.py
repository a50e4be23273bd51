"""A round of active learning (fit, then rank the pool), beside breaking ties in scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.baselines.learning import breaking_ties
from benchmarks.inputs import SEED, generator, objects
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import timed, timed_apart
from fspc_ros import FewShotClassifier
from fspc_ros.config.classifier import Strategy
from fspc_ros.evaluation.curves.learners import TREES, PointLearner
from fspc_ros.evaluation.points.simulated_rooms import NAMES, simulated_rooms
from fspc_ros.fewshot.support import Support
from fspc_ros.semantics.features.point_features import point_features

_STRATEGIES: tuple[Strategy, ...] = ("breaking-ties", "auto")


def run(options: Options) -> Iterator[Row]:
    yield from _on_objects(options)
    yield from _on_points(options)


def _on_objects(options: Options) -> Iterator[Row]:
    classifier, (clouds, classes) = FewShotClassifier(), objects(120)
    taught = classifier.describe(clouds)
    candidates = classifier.describe(objects(options.sized(20_000), stream=1)[0])

    def ask(strategy: Strategy, pool: np.ndarray) -> np.ndarray:
        return classifier.fit_features(taught, classes).suggest_features(pool, 10, strategy)

    for count in (len(candidates) // 100, len(candidates) // 10, len(candidates)):
        pools = [candidates[:count]] * options.sized(21)
        stock = timed_apart(partial(breaking_ties, LogisticRegression(), taught, classes), pools)
        for strategy in _STRATEGIES:
            ours = timed(partial(ask, strategy), pools)
            yield Row(f"{count:,} objects, {strategy}", ours, stock, "logistic regression")


def _on_points(options: Options) -> Iterator[Row]:
    (room,), rng = simulated_rooms(1, SEED).rooms, generator(0)
    features = point_features(room.xyz, 30)
    forest = RandomForestClassifier(TREES, n_jobs=-1)

    def ask(labelled: Support, strategy: Strategy, pool: np.ndarray) -> np.ndarray:
        return PointLearner().fit(labelled, rng).ask(strategy, pool, len(pool) // 100, rng)

    for count in (options.sized(3000), options.sized(30_000)):
        rows = rng.permutation(np.flatnonzero(room.labels >= 0))
        pools, known = [features[rows[:count]]] * 4, rows[-count // 6 :]
        labelled = Support.of(features[known], room.labels[known], len(NAMES))
        stock = timed_apart(
            partial(breaking_ties, forest, labelled.features, labelled.classes), pools
        )
        for strategy in _STRATEGIES:
            ours = timed(partial(ask, labelled, strategy), pools)
            note = f"random forest, {len(known):,} labels"
            yield Row(f"{count:,} points, {strategy}", ours, stock, note)
