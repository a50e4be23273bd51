"""Optimal transport between two domains."""

import numpy as np

from fspc_ros.fewshot.vectors import squared_distances
from fspc_ros.networks.probabilities import softmax

MAX_SIDE = 1024  # no cost matrix between samples has more rows or columns
_ENTROPY = 0.1
_STIFFNESS = 0.4  # 1 would hold the classes to equal shares, and 0 would leave them free
_ITERATIONS = 20


def exact_transport(
    source: np.ndarray, values: np.ndarray, target: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each target sample, the mean `values` (N, K) of the source samples transported to it.

    The cost is the L2 distance and all samples weigh alike, which forces the source's class
    shares on the target. Large sets are dealt into random blocks, each a fair sample of its set,
    and transported block to block, so that time and memory grow linearly.
    """
    import ot

    sources, targets = (
        np.array_split(rng.permutation(len(side)), -(-len(side) // MAX_SIDE))
        for side in (source, target)
    )
    sums, received = np.zeros((len(target), values.shape[1])), np.zeros((len(target), 1))
    for turn in range(max(len(sources), len(targets))):
        rows, columns = sources[turn % len(sources)], targets[turn % len(targets)]
        cost = np.sqrt(squared_distances(source[rows], target[columns]), dtype=np.float64)
        masses = ot.emd(ot.unif(len(rows)), ot.unif(len(columns)), cost, numItermax=10_000_000)
        sums[columns] += masses.T @ values[rows]
        received[columns, 0] += masses.sum(axis=0)
    return sums / received


def relaxed_transport(cost: np.ndarray) -> np.ndarray:
    """The plan (N, C) that sends all of each sample to classes, at costs from about -1 to 0.

    Sinkhorn's iteration for unbalanced transport, with only the classes' side relaxed: the shares
    lean towards equal, which offsets the source model's bias, but a class may end with none.
    """
    gibbs = softmax(-cost.astype(np.float64) / _ENTROPY) + 1e-12
    scales = np.ones(cost.shape[1])
    for _ in range(_ITERATIONS):
        scales = ((1 / (gibbs @ scales)) @ gibbs) ** -_STIFFNESS
    plan = gibbs * scales
    return plan / plan.sum(axis=1, keepdims=True)
