"""One sensor over time: where it has been, what it saw, and whether the fixed frame has jumped."""

from collections.abc import Iterable

import numpy as np

from fspc_ros.geometry.transforms import transform
from fspc_ros.mapping.sensing.jumps import partial_motion
from fspc_ros.mapping.sensing.sweeps import Sweeps
from fspc_ros.mapping.tracking.sight import (
    EMPTY,
    HIDDEN,
    SURFACE,
    VERDICTS,
    Sight,
    empty_field,
    verdicts,
)
from fspc_ros.mapping.tracking.track import Track

_EARLIER = 0.4  # seconds in which a walker leaves their own outline
_LEAST_JUMP = 0.15  # metres; fusing absorbs smaller ones
_MOST_JITTER = 0.15
_MOST_MISFIT = 0.25
_CALMING = 0.95  # of the jitter, a frame
_LEVER = 2.0  # metres at which a turn is counted as a shift
_LONGEST_GUESS = 0.5  # seconds for which the sensor is taken to keep its velocity


class Sensor:
    """After `look`, `sight` is of that cloud and `earlier` of one a moment before."""

    sight: Sight
    earlier: Sight

    def __init__(self) -> None:
        self.pose = np.eye(4)
        self._fixed_frame = ""  # that `pose` leads to
        self.sweeps = Sweeps()
        self.field = empty_field()
        self._time: float | None = None
        self._step = np.eye(4)  # the last motion, in the sensor's frame
        self._step_seconds = np.inf
        self._jitter = 0.0  # the largest recent surprise that was no jump, in metres
        self._surface = np.empty((0, 3))  # of the last cloud, in its own frame

    def forget_motion(self) -> None:
        """Its next pose does not follow on from its last."""
        self._time = None

    def contradicts(self, other: "Sensor", time: float) -> bool:
        """Whether its latest cloud disagrees with one that the other has only just taken."""
        if other._time is None or time - other._time > _LONGEST_GUESS:
            return False
        misfit = self._misfit(transform(other.pose, other._surface))
        return misfit is not None and misfit > _MOST_MISFIT

    def enter(
        self, fixed_frame: str, sight: Sight, pose: np.ndarray, time: float
    ) -> dict[str, np.ndarray]:
        """Call before `look`. If the fixed frame is another now, guesses new_from_old, by its name.

        The guess is that the sensor kept its velocity, and the two clouds must not contradict it.
        """
        old, self._fixed_frame = self._fixed_frame, fixed_frame
        if old == fixed_frame or self._time is None:
            return {}
        self.sight, seconds = sight, time - self._time
        self.forget_motion()
        is_recent = seconds <= _LONGEST_GUESS
        step = self._expected(seconds) if is_recent else np.eye(4)
        link = pose @ np.linalg.inv(self.pose @ step)
        misfit = self._misfit(transform(link @ self.pose, self._surface))
        fits = is_recent if misfit is None else misfit <= _MOST_MISFIT
        return {old: link} if fits else {}

    def look(
        self,
        sight: Sight,
        surface: np.ndarray,
        pose: np.ndarray,
        time: float,
        tracks: Iterable[Track],
    ) -> np.ndarray | None:
        """Take in a cloud's `sight_of`. If the fixed frame has jumped, returns new_from_old."""
        self.sight = sight
        jump = None
        if self._time is not None:
            seconds = time - self._time
            jump = self._jump(pose, seconds, tracks)
            if jump is None:
                self._step = np.linalg.inv(self.pose) @ pose
                self._step_seconds = seconds
        if self._time is None or jump is not None:
            self.sweeps.clear()
            self.earlier = self._next_earlier = self.sight
            self._next_time = time
        elif time - self._next_time >= _EARLIER:
            self.earlier, self._next_earlier, self._next_time = self._next_earlier, self.sight, time
        self.pose, self._time, self._surface = pose, time, surface
        return jump

    def _jump(self, pose: np.ndarray, seconds: float, tracks: Iterable[Track]) -> np.ndarray | None:
        """A pose that surprises is a jump only if the clouds side with the expected one."""
        told = np.linalg.inv(self.pose) @ pose
        self._jitter *= _CALMING
        if seconds > _LONGEST_GUESS or _reach(told) < _LEAST_JUMP / 3:
            return None
        expected = self._expected(seconds)
        surprise = min(_reach(np.linalg.inv(expected) @ told), _reach(told))
        jump = pose @ np.linalg.inv(self.pose @ expected)
        # Poses that are always a little off must not shake the map, which would then wander.
        if surprise > _LEAST_JUMP + 2 * self._jitter and self._bears_out(jump, tracks):
            return jump
        self._jitter = max(self._jitter, min(surprise, _MOST_JITTER))
        return None

    def _expected(self, seconds: float) -> np.ndarray:
        return partial_motion(self._step, min(seconds / self._step_seconds, 4))

    def _bears_out(self, jump: np.ndarray, tracks: Iterable[Track]) -> bool:
        as_told = self._misfit(transform(self.pose, self._surface))
        as_expected = self._misfit(transform(jump @ self.pose, self._surface))
        if as_expected is None or as_expected > _MOST_MISFIT:
            return False
        if as_told is not None and as_told < 2.5 * as_expected + 0.02:
            return False
        # One stretch of floor and wall looks like the next, so the objects have the last word.
        shapes = [track.points() for track in tracks if track.visible]
        if not shapes:
            return as_told is not None
        found = verdicts(self.sight, transform(jump, np.concatenate(shapes)))
        return bool(np.sum(found == SURFACE) > 3 * np.sum(found == EMPTY))

    def _misfit(self, points: np.ndarray) -> float | None:
        """The share of the points that the latest cloud contradicts; None if it shows too few."""
        counts = np.bincount(verdicts(self.sight, points), minlength=VERDICTS)
        wrong = counts[EMPTY] + counts[HIDDEN]
        judged = wrong + counts[SURFACE]
        return wrong / judged if judged > 0.2 * len(points) else None


def _reach(motion: np.ndarray) -> float:
    turn = np.sqrt(max(3 - np.trace(motion[:3, :3]), 0))
    return float(np.linalg.norm(motion[:3, 3]) + _LEVER * turn)
