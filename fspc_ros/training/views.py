"""Many views of many objects, made ready for a network on all cores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track

from fspc_ros.features.inputs import Prepare
from fspc_ros.features.sampling import pack

# (count, rng) -> an object's class, and `count` clouds of it.
Source = Callable[[int, np.random.Generator], tuple[str, list[np.ndarray]]]

_CHUNK = 64


@dataclass(frozen=True)
class Views:
    """Inputs are kept as bytes, in units of `step`, so that a million views fit in memory."""

    inputs: np.ndarray  # (objects, views, points, channels) int8
    step: float
    sizes: np.ndarray  # (objects, views, SIZES)
    classes: np.ndarray  # (objects,) indices into `names`
    names: list[str]


def gather_views(
    sources: Sequence[Source],
    views: int,
    prepare: Prepare,
    reach: float,
    seed: int,
    jobs: int,
) -> Views:
    """`prepare` must give values within +-`reach`. The result does not depend on `jobs`."""
    step, objects = reach / 127, len(sources)
    starts = range(0, objects, _CHUNK)
    chunks = Parallel(jobs if objects * views > 5000 else 1, return_as="generator")(
        delayed(_chunk)(sources[i : i + _CHUNK], views, prepare, step, (seed, i)) for i in starts
    )
    labels: list[str] = []
    shown = track(chunks, "Preparing views", len(starts), console=Console(stderr=True))
    for start, (chunk_labels, chunk_inputs, chunk_sizes) in zip(starts, shown, strict=True):
        if start == 0:
            inputs = np.empty((objects, *chunk_inputs.shape[1:]), np.int8)
            sizes = np.empty((objects, *chunk_sizes.shape[1:]), np.float32)
        inputs[start : start + _CHUNK], sizes[start : start + _CHUNK] = chunk_inputs, chunk_sizes
        labels += chunk_labels
    names, classes = np.unique(labels, return_inverse=True)
    return Views(inputs, step, sizes, classes, names.tolist())


def _chunk(
    sources: Sequence[Source], views: int, prepare: Prepare, step: float, seed: tuple[int, int]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    labels, inputs, sizes = [], [], []
    rng = np.random.default_rng(seed)
    for source in sources:
        label, clouds = source(views, rng)
        values, size = prepare(*pack(clouds))
        labels.append(label)
        inputs.append(np.rint(values / step).clip(-127, 127).astype(np.int8))
        sizes.append(size)
    return labels, np.stack(inputs), np.stack(sizes)
