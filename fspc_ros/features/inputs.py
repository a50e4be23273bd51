"""What the shipped PointNet sees of an object: even samples in its own frame, with local shape.

Position, heading, mirroring, scale and density are taken out here, so the network need not learn
to ignore them. Metric size is returned apart.
"""

from collections.abc import Callable

import numpy as np

from fspc_ros.features.local_shape import FIGURES, local_shapes
from fspc_ros.features.sampling import farthest_points
from fspc_ros.geometry.boxes import tightest_box
from fspc_ros.geometry.jit import f32, kernel

# Packed clouds and their counts to a network's inputs and the log sizes.
Prepare = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

SAMPLES = 256
CELL = 8  # Samples come in runs of this many that lie close together.
PLACE = 6  # Channels for where a sample is; its local shape at two scales follows.
CHANNELS = PLACE + 2 * FIGURES
SIZES, DIAGONAL = 8, 6  # The log sizes of `_measure`, and which is the box's diagonal.
_WIDE_REACH = 0.4  # Of half the box's diagonal.
_LEAST_SIZE = 0.002  # Metres: about a depth camera's noise. It keeps flat objects finite.


@kernel
def network_inputs(packed: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Samples (N, SAMPLES, CHANNELS) and log sizes (N, SIZES) of what `pack` returns."""
    samples = np.empty((len(packed), SAMPLES, CHANNELS), np.float32)
    sizes = np.empty((len(packed), SIZES), np.float32)
    for i in range(len(packed)):
        _describe(packed[i, : counts[i]], samples[i], sizes[i])
    return samples, sizes


def unit_sphere_inputs(packed: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The published PointNet's input (N, MAX_POINTS, 3), and the same log sizes."""
    radii = np.linalg.norm(packed, axis=2).max(axis=1)
    return packed / np.maximum(radii, 1e-9)[:, None, None], network_inputs(packed, counts)[1]


@kernel
def _describe(points: np.ndarray, out: np.ndarray, sizes: np.ndarray) -> None:
    cloud = np.empty((3, len(points)), np.float32)
    for i in range(len(points)):
        cloud[0, i], cloud[1, i], cloud[2, i] = points[i, 0], points[i, 1], points[i, 2]
    picks, gaps = farthest_points(cloud, SAMPLES)
    half, radius = _to_own_frame(cloud, picks)
    sample = _gather(cloud, _by_cell(cloud, picks))
    # The near neighbourhood grows where points are too few to fill it.
    near = f32(max(1.4 * gaps[min(SAMPLES // 2, len(points) // 4)] / radius, 0.02))
    shapes = local_shapes(cloud, sample, near), local_shapes(sample, sample, f32(_WIDE_REACH))
    for k in range(SAMPLES):
        for axis in range(3):
            out[k, axis] = 2 * sample[axis, k]
            out[k, 3 + axis] = sample[axis, k] / f32(half[axis] + 0.03)
        for figure in range(FIGURES):
            out[k, PLACE + figure] = shapes[0][figure, k]
            out[k, PLACE + FIGURES + figure] = shapes[1][figure, k]
    _measure(sample, half, radius, sizes)


@kernel
def _gather(cloud: np.ndarray, picks: np.ndarray) -> np.ndarray:
    sample = np.empty((3, len(picks)), np.float32)
    for axis in range(3):
        for k in range(len(picks)):
            sample[axis, k] = cloud[axis, picks[k]]
    return sample


@kernel
def _to_own_frame(cloud: np.ndarray, picks: np.ndarray) -> tuple[np.ndarray, float]:
    """Move the cloud (3, n) into its tightest upright box, scaled to a half diagonal of 1.

    Returns the box's half sides after scaling, and its half diagonal in metres.
    """
    rows = np.empty((len(picks), 3), np.float32)
    for k in range(len(picks)):
        for axis in range(3):
            rows[k, axis] = cloud[axis, picks[k]]
    heading, centre, half = tightest_box(rows)
    radius = max(np.sqrt(half[0] ** 2 + half[1] ** 2 + half[2] ** 2) / 2, 1e-6)
    cos, sin = np.cos(heading), np.sin(heading)
    for i in range(cloud.shape[1]):
        x, y = (cloud[0, i] - centre[0]) / radius, (cloud[1, i] - centre[1]) / radius
        cloud[0, i], cloud[1, i] = cos * x + sin * y, cos * y - sin * x
        cloud[2, i] = (cloud[2, i] - centre[2]) / radius
    for axis in range(3):
        half[axis] /= 2 * radius
    for axis in range(2):
        # A box has no front. Mirror it so that the upper parts, such as a backrest, lean to +.
        lean = 0.0
        for k in picks:
            lean += cloud[axis, k] * (cloud[2, k] + half[2] / 2 + 0.01)
        if lean < 0:
            for i in range(cloud.shape[1]):
                cloud[axis, i] = -cloud[axis, i]
    return half, radius


@kernel
def _by_cell(cloud: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """Order the picks as a k-d tree's leaves, so that every run of `CELL` is a compact cell."""
    span = len(picks)
    keys, ranked = np.empty(span, np.float32), np.empty(span, np.int64)
    while span > CELL:
        for start in range(0, len(picks), span):
            part = picks[start : start + span]
            axis = _widest_axis(cloud, part)
            for k in range(span):
                keys[k] = cloud[axis, part[k]]
            _sort_by(keys[:span], part, ranked)
        span //= 2
    return picks


@kernel
def _sort_by(keys: np.ndarray, part: np.ndarray, scratch: np.ndarray) -> None:
    """A counting sort on 64 levels: cells need no finer order, and it has no branches."""
    low, high = keys[0], keys[0]
    for key in keys:
        low, high = min(low, key), max(high, key)
    starts, scale = np.zeros(65, np.int64), 63.9 / (high - low + 1e-9)
    for key in keys:
        starts[1 + int((key - low) * scale)] += 1
    for level in range(64):
        starts[level + 1] += starts[level]
    for k in range(len(keys)):
        level = int((keys[k] - low) * scale)
        scratch[starts[level]] = part[k]
        starts[level] += 1
    for k in range(len(keys)):
        part[k] = scratch[k]


@kernel
def _widest_axis(cloud: np.ndarray, part: np.ndarray) -> int:
    widest, most = 0, -1.0
    for axis in range(3):
        total = squares = 0.0
        for k in part:
            total += cloud[axis, k]
            squares += cloud[axis, k] ** 2
        spread = squares - total * total / len(part)
        if spread > most:
            widest, most = axis, spread
    return widest


@kernel
def _measure(sample: np.ndarray, half: np.ndarray, radius: float, sizes: np.ndarray) -> None:
    """Logarithms of the box's sides, of the spread along them, and of both diagonals, in metres."""
    variance = 0.0
    for axis in range(3):
        total = squares = 0.0
        for value in sample[axis]:
            total, squares = total + value, squares + value * value
        spread = max(squares / SAMPLES - (total / SAMPLES) ** 2, 0.0)
        sizes[axis] = np.log(2 * half[axis] * radius + _LEAST_SIZE)
        sizes[3 + axis] = np.log(np.sqrt(12 * spread) * radius + _LEAST_SIZE)
        variance += spread
    sizes[DIAGONAL] = np.log(2 * radius + _LEAST_SIZE)
    sizes[DIAGONAL + 1] = np.log(np.sqrt(12 * variance) * radius + _LEAST_SIZE)
