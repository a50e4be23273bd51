"""Which objects of a few-label experiment are labelled, and which are asked about."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from fspc_ros.errors import InputError

# Class: (labelled, asked).
Counts = Mapping[str, tuple[int, int]]

# As in the published study, less its pillow and trash can, which ModelNet40 lacks.
PUBLISHED_COUNTS = {
    "bookshelf": (30, 400),
    "chair": (30, 300),
    "cup": (10, 100),
    "desk": (10, 86),
    "keyboard": (10, 50),
    "laptop": (10, 200),
    "flower_pot": (10, 168),
    "monitor": (20, 310),
    "sofa": (20, 190),
    "table": (10, 90),
    "bed": (5, 56),
    "night_stand": (6, 86),
}
SCENARIOS = {
    "office": ("bookshelf", "chair", "cup", "desk", "keyboard", "laptop"),
    "living-room": ("flower_pot", "monitor", "sofa", "table"),
    "bedroom": ("bed", "chair", "night_stand", "table"),
    "all": tuple(PUBLISHED_COUNTS),
}


def even_counts(labels: Sequence[str], labelled: int, asked: int) -> Counts:
    """The same for every class; a small class labels at most half of its objects."""
    return _possible(
        {
            name: (min(labelled, size // 2), min(asked, size - min(labelled, size // 2)))
            for name, size in sorted(Counter(labels).items())
            if size > 1
        }
    )


def published_counts(labels: Sequence[str]) -> Counts:
    """The published counts; a class that has too few objects asks about all that are left."""
    counts = {}
    for name, size in Counter(labels).items():
        labelled, asked = PUBLISHED_COUNTS[name]
        if size <= labelled:
            raise InputError(
                f"the scenario labels {labelled} of class {name}, which has only {size}"
            )
        counts[name] = (labelled, min(asked, size - labelled))
    return _possible({name: counts[name] for name in PUBLISHED_COUNTS if name in counts})


def draw(
    labels: np.ndarray, counts: Counts, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Indices of the labelled objects, and of other ones to ask about, the latter shuffled."""
    support, queries = [], []
    for name, (labelled, asked) in counts.items():
        order = rng.permutation(np.flatnonzero(labels == name))
        support.append(order[:labelled])
        queries.append(order[labelled : labelled + asked])
    return np.concatenate(support), rng.permutation(np.concatenate(queries))


def supervised_split(
    labels: np.ndarray, counts: Counts, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Hold out a fifth as many objects of each class as are asked about, and label all the rest."""
    held_out = {name: (0, max(asked // 5, 1)) for name, (_, asked) in counts.items()}
    _, queries = draw(labels, held_out, rng)
    return np.setdiff1d(np.flatnonzero(np.isin(labels, list(counts))), queries), queries


def _possible(counts: Counts) -> Counts:
    if len(counts) < 2:
        raise InputError(
            f"an experiment needs two classes of at least two objects each; found {len(counts)}"
        )
    return counts
