"""Pool-based query strategies: which unlabelled samples, objects or points, to ask about."""

import numpy as np

from fspc_ros.config.classifier import Strategy
from fspc_ros.errors import InputError
from fspc_ros.fewshot.vectors import nearest, squared_distances
from fspc_ros.geometry.jit import kernel

MAX_CANDIDATES = 2000  # the default compares each pair of them
_NEIGHBOURHOOD = 8  # samples that an answer is taken to speak for


def choose(
    strategy: Strategy,
    probabilities: np.ndarray,
    features: np.ndarray,
    count: int,
    rng: np.random.Generator,
    labelled: np.ndarray | None = None,
    worth: np.ndarray | None = None,
) -> np.ndarray:
    """Up to `count` rows of a pool, best first, from its probabilities (N, C) and features (N, D).

    The default, `auto`, also heeds the `labelled` samples' features and each row's `worth`.
    """
    if count < 0:
        raise InputError(f"can't suggest {count} samples")
    if strategy == "random":
        return rng.permutation(len(features))[:count]
    if strategy == "entropy":
        return _highest(-(probabilities * np.log(probabilities + 1e-12)).sum(axis=1), count, rng)
    if strategy == "breaking-ties":
        return _highest(doubt(probabilities), count, rng)
    if strategy != "auto":
        raise InputError(
            f"strategy {strategy!r} is not one of auto, random, entropy, breaking-ties"
        )
    need = (doubt(probabilities) + 1e-3) * (1 if worth is None else worth)
    ranked = _highest(need, max(MAX_CANDIDATES, count), rng)
    shortlist, rest = ranked[:MAX_CANDIDATES], ranked[MAX_CANDIDATES:]
    return np.concatenate(
        [shortlist[_cover(features[shortlist], need[shortlist], count, labelled)], rest]
    )


def doubt(probabilities: np.ndarray) -> np.ndarray:
    """One less the gap between the two likeliest classes."""
    if probabilities.shape[1] < 2:
        return np.ones(len(probabilities))
    ranked = np.sort(probabilities, axis=1)
    return 1 - (ranked[:, -1] - ranked[:, -2])


def _cover(
    features: np.ndarray, need: np.ndarray, count: int, labelled: np.ndarray | None
) -> np.ndarray:
    """Rows that together stand for the most need: crowds before strays, and no two alike."""
    if len(need) < 2:
        return np.arange(min(count, len(need)))
    rank = min(_NEIGHBOURHOOD, len(need) // 2)
    sample = features[:: 1 + len(need) // 128]
    width = np.float32(0.5 * np.median(nearest(sample, features, rank + 1)[1][:, -1]) + 1e-9)
    similarity = squared_distances(features, features).astype(np.float32, copy=False)
    np.exp(np.maximum(similarity / -width, -30), out=similarity)
    covered = np.zeros(len(need), np.float32)
    if labelled is not None and len(labelled):
        covered = np.exp(nearest(features, labelled[-MAX_CANDIDATES:], 1)[1][:, 0] / -width)
    return _greedy(similarity, need.astype(np.float32), covered, min(count, len(need)))


def _highest(scores: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Ties fall at random: a forest's probabilities have many, and pools come in scan order."""
    scores = scores + 1e-9 * rng.random(len(scores))
    top = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return top[np.argsort(-scores[top])]


@kernel
def _greedy(
    similarity: np.ndarray, need: np.ndarray, covered: np.ndarray, count: int
) -> np.ndarray:
    """Facility location, lazily: a row's gain only ever falls, so a stale one is an upper bound."""
    gains, fresh = np.empty(len(need)), np.zeros(len(need), np.int64)
    for row in range(len(need)):
        gains[row] = _gain(similarity[row], need, covered)
    chosen = np.empty(count, np.int64)
    for turn in range(count):
        best = np.argmax(gains)
        while fresh[best] != turn:
            gains[best], fresh[best] = _gain(similarity[best], need, covered), turn
            best = np.argmax(gains)
        chosen[turn], gains[best] = best, -1.0
        for j in range(len(need)):
            covered[j] = max(covered[j], similarity[best, j])
    return chosen


@kernel
def _gain(similarity: np.ndarray, need: np.ndarray, covered: np.ndarray) -> float:
    gain = np.float32(0)
    for j in range(len(need)):
        gain += need[j] * max(similarity[j] - covered[j], np.float32(0))
    return float(gain)
