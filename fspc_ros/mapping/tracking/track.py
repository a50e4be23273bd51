"""One object of the map, with all that is known of it."""

import math

import numpy as np

from fspc_ros.geometry.boxes import Box, fit_box
from fspc_ros.geometry.transforms import transform
from fspc_ros.mapping.snapshot import NO_INDICES, TrackedObject
from fspc_ros.mapping.tracking.evidence import Evidence, Glimpse
from fspc_ros.mapping.tracking.shape import firm_points

GONE_AFTER = 3  # frames in a row that see through it

_MAX_SUPPORT = 40.0
_PASSING = 0.25  # metres of recent travel
_LONGEST_STRIDE = 0.1  # metres; so it takes three, and one relocation is not a walk
_SETTLING = 1.0  # seconds
_RIM = 0.4  # cells that the means of a shape's outermost cells lack of its full size


class Track:
    """Times are on the map's own clock, which never goes back."""

    box: Box
    centre: tuple[float, float, float]  # of the box, as plain floats for quick distances
    radius: float

    def __init__(self, number: int, shape: np.ndarray) -> None:
        self.id = number
        self.shape = shape
        self.evidence = Evidence()
        self.sightings = 0
        self.support = 0.0  # frames that showed it as an object, less those that did not
        self.confirmed = False
        self.loaded = False  # from a file
        self.hostings = 0  # frames that showed it inside another's segment
        self.splits = 0.0  # frames that showed a piece of it well apart, less some that did not

        self.visible = False
        self.indices = NO_INDICES
        self.stamp = 0.0
        self.seen_at = -math.inf
        self.seen_centre = (0.0, 0.0, 0.0)  # of its last segment
        self.seen_spread = 1.0
        self.seen_range = 0.0
        self.settled = False  # has been seen to stand still
        self.passing = False  # on the move, so where it was last seen says little
        self._travel: np.ndarray | None = None  # (3,) of late

        self.missing = False  # the sensor looks at its place, and finds nothing
        self.absences = 0
        self.misses = 0  # frames since it was last worth reporting
        self.wanted_at = 0.0  # the time of that frame
        self._report: TrackedObject | None = None

    def points(self) -> np.ndarray:
        return firm_points(self.shape)

    def best_glimpse(self) -> Glimpse:
        return self.evidence.good_glimpses(self.radius)[0]

    def gain(self, support: float) -> None:
        """A taught object outlives its support, and then owes nothing."""
        self.support = min(max(self.support + support, 0.0), _MAX_SUPPORT)

    def stride(self, to: tuple[float, float, float] | None, seconds: float) -> None:
        """It went to a new centre, or nowhere. Steps back and forth, as of jitter, cancel out."""
        if to is None and self._travel is None:
            return
        travel = np.zeros(3) if self._travel is None else self._travel
        travel *= math.exp(-seconds / _SETTLING)
        if to is not None:
            step = np.subtract(to, self.seen_centre)
            travel += step * min(1, _LONGEST_STRIDE / (math.hypot(*step) + 1e-9))
        distance = float(np.linalg.norm(travel))
        self._travel = travel if distance > 1e-3 else None
        self.passing = distance > (_PASSING / 3 if self.passing else _PASSING)

    def place(self, box: Box) -> None:
        self.box = box
        self.centre = tuple(box.center.tolist())
        self.radius = math.hypot(*box.size.tolist()) / 2
        self._report = None

    def refit(self, upright: np.ndarray, cell: float) -> None:
        """Box the fused shape. `upright` (3, 3) turns the map's frame so that z is up."""
        box = fit_box(self.points() @ upright.T)
        self.place(Box(box.center @ upright, box.size + _RIM * cell, upright.T @ box.rotation))

    def move(self, motion: np.ndarray) -> None:
        self.shape = np.column_stack([transform(motion, self.shape[:, :3]), self.shape[:, 3]])
        self.seen_centre = tuple(transform(motion, np.array(self.seen_centre)).tolist())
        self.place(self.box.transformed(motion))
        for glimpse in self.evidence.glimpses:
            glimpse.bearing = tuple((motion[:3, :3] @ glimpse.bearing).tolist())

    def lose_sight(self) -> None:
        if self.visible:
            self.visible, self.indices, self._report = False, NO_INDICES, None

    def changed(self) -> None:
        self._report = None

    def report(self) -> TrackedObject:
        if self._report is None:
            self._report = TrackedObject(
                self.id,
                self.evidence.label,
                self.evidence.score,
                self.box,
                self.indices,
                self.visible,
                self.sightings,
                self.stamp,
                self.evidence.taught,
            )
        return self._report
