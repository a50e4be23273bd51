"""Accuracy against the number of labels: for query strategies, and for transfer methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fspc_ros.config.classifier import Strategy
from fspc_ros.errors import InputError
from fspc_ros.evaluation.curves.domains import Domain
from fspc_ros.evaluation.curves.learners import Fit, Generator, Learner, Predictor
from fspc_ros.fewshot.active.adaptation import MAX_TARGETS, by_exact_transport, by_nearest
from fspc_ros.fewshot.support import Support

MAX_CANDIDATES = 30_000  # of a larger pool, each round scores a fresh sample
PUBLISHED_STRATEGY: Strategy = "breaking-ties"


@dataclass(frozen=True)
class Schedule:
    start: int  # labels a class
    batch: int
    rounds: int


POINT_SCHEDULE = Schedule(10, 300, 30)  # as published
OBJECT_SCHEDULE = Schedule(1, 5, 12)


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    labels: np.ndarray  # at each round
    accuracies: np.ndarray  # percent
    unlabelled: float | None = None  # the accuracy before any label of the target


def strategy_curves(
    domain: Domain, strategies: Sequence[Strategy], schedule: Schedule, seed: int
) -> Iterator[Curve]:
    """All on the same split, from the same first labels."""
    for strategy in strategies:
        rng = np.random.default_rng(seed)
        pool, test = domain.split(rng)
        fit = partial(domain.learner.fit, rng=rng)
        yield _curve(strategy, _rounds(pool, fit, strategy, schedule, rng), test)


def transfer_curves(
    source: Domain, target: Domain, methods: Sequence[str], schedule: Schedule, seed: int
) -> Iterator[Curve]:
    """Learn actively in the source, then in the target by each method, from the same labels."""
    rng = np.random.default_rng(seed)
    fit = partial(source.learner.fit, rng=rng)
    for labelled, _ in _rounds(source.split(rng)[0], fit, PUBLISHED_STRATEGY, schedule, rng):
        source_labels = labelled
    for method in methods:
        rng = np.random.default_rng(seed)
        pool, test = target.split(rng)
        own_rng = np.random.default_rng([seed, 1])  # so that `rng` draws the same first labels
        sample = pool.features[own_rng.permutation(len(pool))[:MAX_TARGETS]]
        fit_target = _method(method, target.learner, source_labels, sample, schedule, own_rng)
        unlabelled = None if method == "M0" else _accuracy(fit_target(pool.take(slice(0))), test)
        strategy: Strategy = "auto" if method == "auto" else PUBLISHED_STRATEGY
        yield _curve(method, _rounds(pool, fit_target, strategy, schedule, rng), test, unlabelled)


def _method(
    name: str,
    learner: Learner,
    source: Support,
    target: np.ndarray,
    schedule: Schedule,
    rng: Generator,
) -> Fit:
    fit = partial(learner.fit, rng=rng)
    if name == "auto":
        return learner.adapted(source, target, rng)
    if name == "M0":
        return fit
    if name == "M1":
        return lambda labelled: fit(labelled.joined(source))
    if name not in ("M2", "M3", "nearest"):
        raise InputError(f"method {name!r} is not one of auto, M0, M1, M2, M3, nearest")
    rows, classes = (
        by_nearest(source, target) if name == "nearest" else by_exact_transport(source, target, rng)
    )
    transferred = Support.of(target[rows], classes, source.class_count)

    def fit_with_both(labelled: Support) -> Predictor:
        nonlocal source
        if name == "M3" and len(labelled):
            source = _without_stale(source, fit(labelled), schedule.batch)
        return fit(labelled.joined(transferred).joined(source))

    return fit_with_both


def _without_stale(source: Support, target_model: Predictor, most: int) -> Support:
    """M3's query: drop the source samples that the target's labels contradict the most."""
    probabilities = target_model.probabilities(source.features)
    against = probabilities.max(axis=1) - probabilities[np.arange(len(source)), source.classes]
    worst = np.argsort(-against, kind="stable")[:most]
    return source.take(np.setdiff1d(np.arange(len(source)), worst[against[worst] > 0]))


def _rounds(
    pool: Support, fit: Fit, strategy: Strategy, schedule: Schedule, rng: Generator
) -> Iterator[tuple[Support, Predictor]]:
    """The labels and their model at the start and after each query, until the pool is empty."""
    members = (np.flatnonzero(pool.classes == label) for label in range(pool.class_count))
    asked = np.concatenate([rng.permutation(rows)[: schedule.start] for rows in members])
    for done in range(schedule.rounds + 1):
        labelled = pool.take(asked)
        model = fit(labelled)
        yield labelled, model
        left = np.delete(np.arange(len(pool)), asked)
        if done == schedule.rounds or not len(left):
            return
        left = rng.choice(left, min(len(left), MAX_CANDIDATES), replace=False)
        chosen = model.ask(strategy, pool.features[left], schedule.batch, rng)
        asked = np.concatenate([asked, left[chosen]])


def _curve(
    name: str,
    rounds: Iterator[tuple[Support, Predictor]],
    test: Support,
    unlabelled: float | None = None,
) -> Curve:
    labels, accuracies = np.array(
        [(len(known), _accuracy(model, test)) for known, model in rounds]
    ).T
    return Curve(name, labels, accuracies, unlabelled)


def _accuracy(model: Predictor, test: Support) -> float:
    return 100 * float(np.mean(model.probabilities(test.features).argmax(axis=1) == test.classes))
