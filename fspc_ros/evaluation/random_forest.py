"""A random forest (Breiman, 2001) that is cheap enough to grow anew at each round of queries.

It splits on the Gini index like scikit-learn's, but among a feature's quantiles, so that a node
counts its samples where it would have to sort them.
"""

import numpy as np
from numba import prange

from fspc_ros.fewshot.support import Support
from fspc_ros.geometry.jit import i64, kernel, parallel_kernel
from fspc_ros.semantics.forest import Forest

TREES = 50
_BINS = 128


def grow_forest(support: Support, rng: np.random.Generator, trees: int = TREES) -> Forest:
    """Fully grown trees, each on a bootstrap sample drawn in proportion to the rows' weights."""
    by_feature = np.ascontiguousarray(support.features.T, np.float32)
    cuts = np.sort(by_feature)[:, np.linspace(0, len(support) - 1, _BINS).astype(int)]
    bins = np.array(
        [np.searchsorted(*pair) for pair in zip(cuts, by_feature, strict=True)], np.uint8
    )
    draws = rng.poisson(support.weights, (trees, len(support))).astype(np.int32)
    draws[~draws.any(axis=1)] = 1
    most = 2 * int(np.count_nonzero(draws, axis=1).max())
    nodes = np.zeros((trees, most, 3), np.int32)
    shares = np.zeros((trees, most, support.class_count), np.uint8)
    sizes = np.zeros(trees, np.int64)
    seeds = rng.integers(2**31, size=trees)
    _grow_trees(bins, support.classes.astype(np.int64), draws, seeds, nodes, shares, sizes)

    used, roots = np.arange(most) < sizes[:, None], np.cumsum(sizes) - sizes
    columns, cut, right = nodes[used].T
    targets = np.where(columns < 0, np.arange(len(columns)), right + np.repeat(roots, sizes))
    splits = np.bincount(columns[columns >= 0], minlength=len(bins))
    return Forest(
        roots.astype(np.int32),
        columns.astype(np.int16),
        cuts[columns, cut],
        targets.astype(np.int32),
        shares[used],
        (splits / max(splits.sum(), 1)).astype(np.float32),
    )


@parallel_kernel
def _grow_trees(
    bins: np.ndarray,
    classes: np.ndarray,
    draws: np.ndarray,
    seeds: np.ndarray,
    nodes: np.ndarray,
    shares: np.ndarray,
    sizes: np.ndarray,
) -> None:
    for tree in prange(len(draws)):
        sizes[tree] = _grow_tree(bins, classes, draws[tree], seeds[tree], nodes[tree], shares[tree])


@kernel
def _grow_tree(
    bins: np.ndarray,
    classes: np.ndarray,
    draws: np.ndarray,
    seed: int,
    nodes: np.ndarray,
    shares: np.ndarray,
) -> int:
    """Fills nodes (feature or -1, last bin on the left, right child), depth first."""
    rows = np.flatnonzero(draws)
    features, tried = np.arange(len(bins)), int(np.sqrt(len(bins)))
    counts = np.zeros((_BINS + 2, shares.shape[1] + 1), np.int64)
    totals = counts[_BINS]
    size, pending = 0, [(0, len(rows), -1)]
    while pending:
        start, stop, parent = pending.pop()
        if parent >= 0:
            nodes[parent, 2] = size
        totals[:] = 0
        for row in rows[start:stop]:
            totals[classes[row]] += draws[row]
            totals[-1] += draws[row]
        best, column, cut = 0.0, -1, 0
        for turn in range(len(features) if totals[classes[rows[start]]] < totals[-1] else 0):
            if turn >= tried and column >= 0:
                break
            seed = (seed * 1103515245 + 12345) % 2**31
            pick = turn + (seed >> 8) % (len(features) - turn)
            features[turn], features[pick] = features[pick], features[turn]
            purity, last = _best_cut(bins[features[turn]], classes, draws, rows[start:stop], counts)
            if purity > best:
                best, column, cut = purity, features[turn], last
        nodes[size, 0], nodes[size, 1] = column, cut
        if column < 0:
            for label in range(shares.shape[1]):
                shares[size, label] = round(255 * totals[label] / totals[-1])
        else:
            middle = start + _partition(rows[start:stop], bins[column], cut)
            pending.append((middle, stop, size))
            pending.append((start, middle, -1))
        size += 1
    return size


@kernel
def _best_cut(
    bins: np.ndarray, classes: np.ndarray, draws: np.ndarray, rows: np.ndarray, counts: np.ndarray
) -> tuple[float, int]:
    """`counts` is zeroed scratch, a row a bin, then the node's totals; its last column sums."""
    totals, left, every = counts[_BINS], counts[_BINS + 1], counts.shape[1] - 1
    low, high = _BINS, 0
    for row in rows:
        at = i64(bins[row])
        counts[at, classes[row]] += draws[row]
        counts[at, every] += draws[row]
        low, high = min(low, at), max(high, at)
    left[:] = 0
    best, cut, former = 0.0, 0, low
    for at in range(low, high + 1):
        if counts[at, every] == 0:
            continue
        if left[every]:
            on_left = on_right = 0
            for label in range(every):
                on_left += left[label] ** 2
                on_right += (totals[label] - left[label]) ** 2
            purity = on_left / left[every] + on_right / (totals[every] - left[every])
            if purity > best:
                best, cut = purity, (former + at - 1) // 2
        for label in range(every + 1):
            left[label] += counts[at, label]
            counts[at, label] = 0
        former = at
    return best, cut


@kernel
def _partition(rows: np.ndarray, bins: np.ndarray, cut: int) -> int:
    """Moves the rows of the left child to the front, and counts them."""
    front = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[front] = rows[front], row
        front += bins[row] <= cut
    return front
