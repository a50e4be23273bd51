"""One object as a sensor showed it: its points, and figures of what was around it."""

from dataclasses import dataclass

import numpy as np

# What lies beyond an edge of an object's outline.
EDGE_KINDS = 5
NOTHING, OCCLUDER, TOUCHING_OBJECT, TOUCHING_STRUCTURE, BACKGROUND = range(EDGE_KINDS)

# Columns of the surroundings, in metres. Zeros stand for what is not known. Banks and maps store
# them, so a change here needs a migration.
FROM_FLOOR = slice(0, 3)  # 1 if the floor was seen, then the heights of bottom and top above it
FROM_SENSOR = slice(3, 7)  # the same for the sensor, then the range
OUTLINE = slice(7, 7 + 3 * EDGE_KINDS)  # for its top, bottom and sides, each kind's share of edges
# What the segmenter's graph network made of the object among its neighbours, and which network
# that was. Another network's state means something else, and is not used.
STATE = slice(OUTLINE.stop, OUTLINE.stop + 64)
SEGMENTER = STATE.stop
SURROUNDINGS = SEGMENTER + 1


def no_surroundings() -> np.ndarray:
    return np.zeros(SURROUNDINGS, np.float32)


@dataclass(frozen=True, eq=False)
class Observation:
    points: np.ndarray  # (n, 3), z up
    surroundings: np.ndarray  # (SURROUNDINGS,) float32

    @property
    def is_in_full_view(self) -> bool:
        """False if its foot is mostly hidden or out of the image, so that more of it may exist."""
        bottom = self.surroundings[OUTLINE].reshape(3, EDGE_KINDS)[1]
        return bool(bottom[NOTHING] + bottom[OCCLUDER] < 0.5)
