"""Scoring a segmentation against true objects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy import sparse

from fspc_ros.errors import InputError
from fspc_ros.semantics.room import Room
from fspc_ros.simulation import scenes, sensors
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.labels import CLASSES, FIXTURES, STRUCTURE

NO_OBJECT, UNSCORED = -1, -2
FEWEST_POINTS = 100  # of a true object that counts
SIMULATED_NAMES = dict(enumerate(CLASSES))
COLUMNS = ("objects", "found", "F1", "precision", "recall", "mean IoU")
# Flush with a wall, or many things under one name: geometry alone cannot outline these.
_UNSCORED_CLASSES = (*FIXTURES, "clutter", "unlabelled")


@dataclass(frozen=True)
class Tally:
    """A segment is a hit if its intersection over union with a true object is above one half."""

    objects: int = 0
    claims: int = 0  # segments that were found, and are scored
    hits: int = 0
    overlap: float = 0.0  # the sum of each true object's best IoU

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def cells(self) -> tuple[float, ...]:
        """The values of `COLUMNS`; shares are in per cent."""
        objects, claims = max(self.objects, 1), max(self.claims, 1)
        shares = (2 * self.hits / (objects + claims), self.hits / claims, self.hits / objects)
        return self.objects, self.claims, *(100 * s for s in (*shares, self.overlap / objects))


def tally(truth: np.ndarray, found: np.ndarray) -> Tally:
    """A segment that lies mostly on UNSCORED points, and hits nothing, is not a false positive."""
    truth, found = truth.ravel() - UNSCORED, found.ravel() + 1
    table = sparse.csr_matrix(
        (np.ones(len(truth)), (truth, found)), (truth.max() + 3, found.max() + 1)
    )
    unscored, scored = table[0].toarray()[0], table[1:]
    true_sizes, found_sizes = scored.sum(axis=1).A1, scored.sum(axis=0).A1
    pairs = scored.tocoo()
    both = (pairs.row > 0) & (pairs.col > 0)
    row, column, shared = pairs.row[both], pairs.col[both], pairs.data[both]
    overlaps = shared / (true_sizes[row] + found_sizes[column] - shared)
    best = np.zeros(len(true_sizes))
    np.maximum.at(best, row, overlaps)
    claimed = found_sizes > unscored
    claimed[column[overlaps > 0.5]] = True
    objects = np.count_nonzero(true_sizes[1:])
    return Tally(int(objects), int(claimed[1:].sum()), int((best > 0.5).sum()), float(best.sum()))


def true_objects(room: Room, names: Mapping[int, str]) -> np.ndarray:
    """Each point's object, NO_OBJECT on structure and where it has no instance, or UNSCORED."""
    if room.instances is None:
        raise InputError(f"{room.name} has no `instance` field to score against")

    def of_class(wanted: Sequence[str]) -> np.ndarray:
        return np.isin(room.labels, [k for k, name in names.items() if name.lower() in wanted])

    # Some data sets count instances within each class.
    keys = (room.labels.astype(np.int64) << 32) + room.instances
    _, truth, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    truth[sizes[truth] < FEWEST_POINTS] = UNSCORED
    truth[of_class(STRUCTURE) | (room.instances < 0)] = NO_OBJECT
    truth[of_class(_UNSCORED_CLASSES) | ~np.isfinite(room.xyz).all(axis=1)] = UNSCORED
    return truth


def simulated_scans(count: int, seed: int) -> Iterator[tuple[str, str, Room]]:
    """The sensor, its preset and a capture, `count` times for each. Labels index `CLASSES`."""
    catalogue = Catalogue()
    for index in range(count):
        rng = np.random.default_rng([seed, index, 1])  # Apart from the seeds of training.
        room, table = scenes.room(rng, catalogue), scenes.tabletop(rng, catalogue)
        for sensor, preset, capture in (
            ("depth frame", "room", sensors.depth_camera(room, rng)),
            ("LiDAR sweep", "lidar", sensors.lidar(room, rng)),
            ("registered scan", "room", sensors.fused_scan(room, rng)),
            ("tabletop frame", "tabletop", sensors.depth_camera(table, rng)),
        ):
            labels, objects = capture.classes.ravel(), capture.object_ids.ravel()
            yield sensor, preset, Room(capture.xyz.reshape(-1, 3), labels, None, objects)
