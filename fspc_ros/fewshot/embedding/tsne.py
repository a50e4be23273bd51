"""t-SNE (van der Maaten and Hinton, 2008) in one kernel that never takes the GIL.

A library's Python loop would hold up the frame loop at each of its iterations. For the few
thousand points of a map, summing the repulsion exactly in SIMD also beats a tree or a grid.
"""

import numpy as np

from fspc_ros.compute import one_blas_thread
from fspc_ros.fewshot.vectors import nearest
from fspc_ros.geometry.jit import kernel

MAX_MAPPED = 2500  # further points are placed among a sample of this many
_EARLY_STEPS, _STEPS, _REFINING_STEPS = 60, 240, 80
_EXAGGERATION = 8.0


def tsne(
    features: np.ndarray, perplexity: float = 30.0, start: np.ndarray | None = None
) -> np.ndarray:
    """(N, 2) positions. With `start` (N, 2), that map is refined and keeps its arrangement."""
    count = len(features)
    if count < 3:
        return np.eye(count, 2, dtype=np.float32)
    if count > MAX_MAPPED:
        sample = np.random.default_rng(0).choice(count, MAX_MAPPED, replace=False)
        mapped = tsne(features[sample], perplexity, None if start is None else start[sample])
        positions, _ = place(features, features[sample], mapped)
        positions[sample] = mapped
        return positions
    features = (features - features.mean(axis=0)).astype(np.float32)
    perplexity = max(min(perplexity, (count - 1) / 3), 1.5)
    neighbours, squares = nearest(features, features, int(3 * perplexity) + 1)
    affinities = np.empty_like(squares)
    _fill_affinities(squares, neighbours, np.log(perplexity), affinities)
    # The jitter parts points that start in one place, which no force would.
    jitter = np.random.default_rng(0).normal(0, 1e-4, (count, 2))
    first = _principal_plane(features) if start is None else start
    positions = np.ascontiguousarray((first + jitter).T, np.float32)
    steps = (_EARLY_STEPS, _STEPS) if start is None else (0, _REFINING_STEPS)
    _descend(positions, neighbours, affinities, *steps)
    return positions.T.copy()


def place(
    features: np.ndarray, mapped: np.ndarray, positions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where new points fall in a finished map, which does not move, and beside which of its rows.

    Each goes a little way from its nearest point towards the next, unless it is that very point.
    """
    neighbours, squares = nearest(features, mapped, 2)
    first, second = positions[neighbours[:, 0]], positions[neighbours[:, -1]]
    way = 0.5 * squares[:, :1] / (squares[:, -1:] + 1e-9)
    # At most one map unit, the range of t-SNE's kernel, or it might land between two clusters.
    way /= np.maximum(np.linalg.norm(second - first, axis=1, keepdims=True), 1)
    return first + way * (second - first), neighbours[:, 0]


@one_blas_thread()
def _principal_plane(centred: np.ndarray) -> np.ndarray:
    """The two main directions, by power iteration, at the small spread that t-SNE starts from."""
    plane = np.random.default_rng(0).standard_normal((len(centred), 2)).astype(np.float32)
    for _ in range(8):
        plane = np.linalg.qr(centred @ (centred.T @ plane))[0]
    return 0.01 * np.sqrt(len(centred)) * plane


@kernel
def _fill_affinities(
    squares: np.ndarray, neighbours: np.ndarray, entropy: float, affinities: np.ndarray
) -> None:
    """Each row a Gaussian over the point's neighbours, as wide as gives this entropy."""
    count, width = squares.shape
    for i in range(count):
        spread = squares[i, width - 1] - squares[i, 1] + 1e-12
        low, high = -4.0, 12.0  # log of the precision, in units of the spread
        total = 1.0
        for _ in range(14):
            middle = (low + high) / 2
            precision = np.exp(middle) / spread
            total = energy = 0.0
            for k in range(width):
                cost = precision * max(squares[i, k] - squares[i, 1], 0.0)
                weight = 0.0 if neighbours[i, k] == i else np.exp(-cost)
                affinities[i, k] = weight
                total += weight
                energy += weight * cost
            if np.log(total) + energy / total > entropy:
                low = middle
            else:
                high = middle
        for k in range(width):
            affinities[i, k] /= 2 * count * total


@kernel
def _descend(
    positions: np.ndarray, neighbours: np.ndarray, affinities: np.ndarray, early: int, late: int
) -> None:
    """Gradient descent on positions (2, N), with momentum and a gain for each coordinate."""
    count = positions.shape[1]
    pull, push = np.empty((2, count), np.float32), np.empty((2, count), np.float32)
    velocity, gains = np.zeros((2, count), np.float32), np.ones((2, count), np.float32)
    for step in range(early + late):
        exaggeration, momentum = (_EXAGGERATION, 0.5) if step < early else (1.0, 0.8)
        rate = count / exaggeration
        _attract(positions[0], positions[1], neighbours, affinities, pull)
        total = _repel(positions[0], positions[1], push)
        for axis in range(2):
            for i in range(count):
                slope = exaggeration * pull[axis, i] - push[axis, i] / total
                onward = slope * velocity[axis, i] < 0
                gains[axis, i] = gains[axis, i] + 0.2 if onward else max(0.8 * gains[axis, i], 0.01)
                speed = momentum * velocity[axis, i] - rate * gains[axis, i] * slope
                velocity[axis, i] = min(max(speed, -5.0), 5.0)
                positions[axis, i] += velocity[axis, i]


@kernel
def _attract(
    xs: np.ndarray, ys: np.ndarray, neighbours: np.ndarray, affinities: np.ndarray, pull: np.ndarray
) -> None:
    pull[:] = 0
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        along_x = along_y = np.float32(0)
        for k in range(neighbours.shape[1]):
            j = np.uint64(neighbours[i, k])  # unsigned spares the check for a negative index
            dx, dy = x - xs[j], y - ys[j]
            force = affinities[i, k] / (np.float32(1) + dx * dx + dy * dy)
            along_x += force * dx
            along_y += force * dy
            pull[0, j] -= force * dx
            pull[1, j] -= force * dy
        pull[0, i] += along_x
        pull[1, i] += along_y


@kernel
def _repel(xs: np.ndarray, ys: np.ndarray, push: np.ndarray) -> float:
    """Fills `push`, and returns the sum of all pairs' similarities, which normalises it."""
    total = 0.0
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        along_x = along_y = similarities = np.float32(0)
        for j in range(np.uint64(len(xs))):
            dx, dy = x - xs[j], y - ys[j]
            similarity = np.float32(1) / (np.float32(1) + dx * dx + dy * dy)
            similarities += similarity
            along_x += similarity * similarity * dx
            along_y += similarity * similarity * dy
        push[0, i], push[1, i] = along_x, along_y
        total += float(similarities) - 1.0
    return max(total, 1e-9)
