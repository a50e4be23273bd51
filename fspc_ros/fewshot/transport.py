"""Matching source samples to target samples, by optimal transport or by nearness."""

from collections.abc import Callable

import numpy as np

from fspc_ros.fewshot.vectors import nearest, squared_distances

MAX_SIDE = 1024  # No cost matrix has more rows or columns: larger sets are matched in blocks.
Plan = Callable[[np.ndarray, np.ndarray], np.ndarray]  # rows of source and target to their masses


def carry(values: np.ndarray, targets: int, plan: Plan, rng: np.random.Generator) -> np.ndarray:
    """For each target sample, the mean `values` (N, K) of the source samples matched to it.

    Large sets are dealt into random blocks, each a fair sample of its set, and transported block
    to block (minibatch transport, Fatras et al., 2020), so time and memory grow linearly.
    """
    sources, sinks = (
        np.array_split(rng.permutation(count), -(-count // MAX_SIDE))
        for count in (len(values), targets)
    )
    sums, received = np.zeros((targets, values.shape[1])), np.zeros((targets, 1))
    for turn in range(max(len(sources), len(sinks))):
        rows, columns = sources[turn % len(sources)], sinks[turn % len(sinks)]
        masses = plan(rows, columns)
        sums[columns] += masses.T @ values[rows].astype(masses.dtype)
        received[columns, 0] += masses.sum(axis=0)
    return sums / np.maximum(received, 1e-30)


def balanced(source: np.ndarray, target: np.ndarray) -> Plan:
    """Exact transport under L2 cost. Every sample has one mass, which forces the source's shares."""
    import ot

    def plan(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        cost = np.sqrt(squared_distances(source[rows], target[columns])).astype(np.float64)
        return ot.emd(ot.unif(len(rows)), ot.unif(len(columns)), cost, numItermax=10_000_000)

    return plan


def relaxed(source: np.ndarray, classes: np.ndarray, target: np.ndarray, blur=0.1, stiff=0.5) -> Plan:
    def plan(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        cost = squared_distances(source[rows], target[columns])
        least = cost.min(axis=0)
        scale = blur * np.median(least) + 1e-12
        gibbs = np.exp(np.maximum((least - cost) / scale, -60))
        of_row = classes[rows]
        sizes = np.bincount(of_row)[of_row]
        supply = (1 / sizes).astype(np.float32)
        for _ in range(30):
            reach = gibbs @ (1 / (supply @ gibbs))
            fair = np.bincount(of_row, supply * reach)[of_row] / sizes
            supply = ((fair + 0.5 / sizes) * (reach / reach.max() + 1e-20) ** -stiff).astype(np.float32)
            supply = np.maximum(supply / supply.max(), 1e-8)
        return supply[:, None] * gibbs

    return plan
