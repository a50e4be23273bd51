"""Pool-based query strategies: which unlabelled samples, objects or points, to ask about."""

import numpy as np

from fspc_ros.config.classifier import Strategy
from fspc_ros.errors import InputError
from fspc_ros.fewshot.vectors import nearest, squared_distances
from fspc_ros.geometry.jit import kernel

MAX_CANDIDATES = 1500  # the default compares each pair of them


def choose(
    strategy: Strategy,
    probabilities: np.ndarray,
    features: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Up to `count` rows of a pool, best first, from its probabilities (N, C) and features."""
    if count < 0:
        raise InputError(f"can't suggest {count} samples")
    if strategy == "random":
        return rng.permutation(len(features))[:count]
    if strategy == "entropy":
        entropy = -(probabilities * np.log(probabilities + 1e-12)).sum(axis=1)
        return _highest(entropy, count, rng)
    if strategy == "breaking-ties":
        return _highest(doubt(probabilities), count, rng)
    if strategy == "auto":
        need = doubt(probabilities)
        shortlist = _highest(need, max(MAX_CANDIDATES, count), rng)
        return shortlist[cover(features[shortlist], need[shortlist], count)]
    raise InputError(f"strategy {strategy!r} is not one of auto, random, entropy, breaking-ties")


def doubt(probabilities: np.ndarray) -> np.ndarray:
    """One less the gap between the two likeliest classes."""
    if probabilities.shape[1] < 2:
        return np.ones(len(probabilities))
    ranked = np.sort(probabilities, axis=1)
    return 1 - (ranked[:, -1] - ranked[:, -2])


def cover(features: np.ndarray, need: np.ndarray, count: int) -> np.ndarray:
    squares = squared_distances(features, features).astype(np.float32)
    rank = min(max(len(features) // max(count, 1), 2), len(features) - 1)
    width = np.median(np.partition(squares[::8], rank, axis=1)[:, rank]) + 1e-12
    similarity = 1 / (1 + squares / np.float32(width))**2
    return _greedy(similarity, need.astype(np.float32), np.zeros(len(need), np.float32), min(count, len(need)))


def _highest(scores: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Ties fall at random: a forest's probabilities have many, and pools come in scan order."""
    scores = scores + 1e-9 * rng.random(len(scores))
    top = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return top[np.argsort(-scores[top])]


@kernel
def _greedy(similarity: np.ndarray, need: np.ndarray, covered: np.ndarray, count: int) -> np.ndarray:
    """Lazily: a gain only ever falls, so a stale one is an upper bound."""
    gains = np.full(len(need), 1e30)
    fresh = np.full(len(need), -1)
    chosen = np.empty(count, np.int64)
    for turn in range(count):
        best = np.argmax(gains)
        while fresh[best] != turn:
            gain = np.float32(0)
            for j in range(len(need)):
                gain += need[j] * max(similarity[best, j] - covered[j], np.float32(0))
            gains[best], fresh[best] = gain, turn
            best = np.argmax(gains)
        chosen[turn], gains[best] = best, -1.0
        for j in range(len(need)):
            covered[j] = max(covered[j], similarity[best, j])
    return chosen
