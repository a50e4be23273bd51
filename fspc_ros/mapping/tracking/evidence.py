"""What an object has looked like, and the label that this adds up to."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fspc_ros.fewshot.bank import Exemplar, Subject
from fspc_ros.fewshot.bank.records import checksum
from fspc_ros.fewshot.labels import UNKNOWN, Kind

_MEMORY = 40.0  # good views after which a vote has faded to a third
_LEAD = 1.5  # times the current label's votes, which another needs to replace it
_RESTART_VOTES = 4.0  # that the stored views cast after teaching changed their labels
_MOST_LESSONS = 100
_MOST_MARKS = 16
_MOST_DOUBTS = 15  # clean views
# Cosines between bearings: 16 and 4 degrees.
_DISTINCT = 0.96
_SAME = 0.9975
_LEAST_QUALITY = 1e-6
_AGEING = 0.995  # a frame, so that a stored view gives way to a newer one nearly as good


@dataclass(eq=False, slots=True)
class Glimpse:
    """One view of an object."""

    points: np.ndarray  # (n, 3), z up
    features: np.ndarray
    bearing: tuple[float, float, float]  # unit vector towards the sensor
    radius: float  # half its box's diagonal, in metres
    quality: float  # 1 for a segment that is neither cut, split nor shared
    label: str = UNKNOWN
    score: float = 0.0

    def merit(self, radius: float) -> float:
        """Its quality, marked down if it is of a part or a blend of an object of this radius."""
        likeness = (min(radius, self.radius) + 1e-3) / (max(radius, self.radius) + 1e-3)
        return self.quality * likeness**3


class Evidence:
    def __init__(self) -> None:
        self.label = UNKNOWN
        self.score = 0.0
        self.glimpses: list[Glimpse] = []
        self.lessons: list[int] = []  # exemplars that were taken from this object, oldest first
        self.taught = False
        self._times: dict[int, float] = {}  # of those, as another bank has the same ids
        self._marks: list[int] = []
        self._doubts = 0
        self._barred: Collection[str] = ()
        self._latest: Glimpse | None = None
        self._votes: dict[str, tuple[float, float]] = {}  # weight, and weight times score

    def add(self, glimpse: Glimpse, radius: float, most_kept: int) -> None:
        """`radius`, here and below, is that of the object's fused shape."""
        glimpse.features = glimpse.features.copy()  # or it would keep its frame's batch alive
        self._latest = glimpse
        self._keep(glimpse, radius, most_kept)
        merit = glimpse.merit(radius)
        fade = 1 - merit / _MEMORY
        self._votes = {
            label: (weight * fade, scored * fade)
            for label, (weight, scored) in self._votes.items()
            if weight > 0.01
        }
        self._vote(glimpse, merit)
        self._elect(_LEAD)

    def is_replaced(self, glimpse: Glimpse, displaced: bool) -> bool:
        """Whether a taught object left its place, and what has stood there since is another."""
        if not self.taught or glimpse.label == self.label:
            self._doubts = 0
        elif self._doubts:
            self._doubts += glimpse.quality == 1
        elif displaced:
            self._doubts = 1
        return self._doubts > _MOST_DOUBTS

    def good_glimpses(self, radius: float) -> list[Glimpse]:
        """The distinct views, best first, but for those of a part or a blend of this object."""
        merits = {each: each.merit(radius) for each in self.glimpses}
        ranked = sorted(merits, key=merits.__getitem__, reverse=True)
        return [each for each in ranked if merits[each] >= 0.45 * merits[ranked[0]]]

    def witnesses(self, radius: float) -> list[Glimpse]:
        """The views to classify again after teaching."""
        good = self.good_glimpses(radius)
        return good if self._latest is None or self._latest in good else [*good, self._latest]

    def note_lesson(self, exemplar_ids: Sequence[int]) -> None:
        """The user spoke of this object. The lesson holds while the bank has any of its views."""
        earlier = [each for each in self.lessons if each not in exemplar_ids]
        self.lessons = [*earlier, *exemplar_ids][-_MOST_LESSONS:]
        self._times = {each: self._times[each] for each in earlier if each in self._times}

    def standing_lessons(self, exemplars: Mapping[int, Exemplar]) -> list[Exemplar]:
        """Those that the bank has now. An id that has come to mean another exemplar is dropped."""
        self.lessons = [
            each
            for each in self.lessons
            if each not in exemplars
            or self._times.setdefault(each, exemplars[each].time) == exemplars[each].time
        ]
        return [exemplars[each] for each in self.lessons if each in exemplars]

    def note_file(self, view: np.ndarray) -> None:
        """A map file has this as the object's first view, so any run that loads it can tell."""
        mark = checksum(view.astype("<f4").tobytes())
        self._marks = [*(each for each in self._marks if each != mark), mark]
        del self._marks[1:-_MOST_MARKS]  # the first may be of the file that it came from

    def subject(self, exemplars: Mapping[int, Exemplar]) -> Subject:
        """How a bank with these exemplars may know this object from earlier lessons."""
        return Subject([each.id for each in self.standing_lessons(exemplars)], list(self._marks))

    def inherit(self, earlier: "Evidence") -> None:
        """Another track turned out to be this very object: its lessons and files count too."""
        lessons = [each for each in earlier.lessons if each not in self.lessons]
        self.lessons = [*lessons, *self.lessons][-_MOST_LESSONS:]
        self._times = earlier._times | self._times
        self._marks = list(dict.fromkeys([*earlier._marks, *self._marks]))

    def reconsider(
        self,
        answers: Iterable[tuple[Glimpse, str, float]],
        classes: Collection[str],
        lessons: Sequence[Exemplar],
    ) -> None:
        """Take in the witnesses' new labels and scores, and the lessons that the bank still has."""
        taught, barred = _rulings(lessons)
        witnesses, changed = [], self.taught or barred != set(self._barred)
        for glimpse, label, score in answers:
            changed |= label != glimpse.label
            glimpse.label, glimpse.score = label, score
            witnesses.append(glimpse)
        self.taught, self._barred = taught is not None, barred
        # Teaching that left these views as they were is no reason to drop many frames' votes.
        if changed or not self._votes or not self._votes.keys() <= {*classes, UNKNOWN}:
            self._votes = {}
            total = sum(glimpse.quality for glimpse in witnesses)
            for glimpse in witnesses:
                self._vote(glimpse, _RESTART_VOTES * glimpse.quality / total)
            self._elect(1.0)
        if taught is not None:
            self.label, self.score = taught, 1.0

    def _keep(self, glimpse: Glimpse, radius: float, most_kept: int) -> None:
        cosines = [_cosine(glimpse, old) for old in self.glimpses]
        nearest = max(cosines, default=-1.0)
        if nearest < _DISTINCT:
            self.glimpses.append(glimpse)
            while len(self.glimpses) > most_kept:
                pair = max(combinations(self.glimpses, 2), key=lambda each: _cosine(*each))
                self.glimpses.remove(min(pair, key=lambda each: each.merit(radius)))
            return
        slot = cosines.index(nearest)
        old = self.glimpses[slot]
        old.quality = max(old.quality * _AGEING, _LEAST_QUALITY)
        if glimpse.merit(radius) > old.merit(radius) * (1 if nearest > _SAME else 1.25):
            # The slot keeps its bearing, or a slow circle would drag one view all the way round.
            glimpse.bearing = old.bearing
            self.glimpses[slot] = glimpse

    def _vote(self, glimpse: Glimpse, weight: float) -> None:
        label = UNKNOWN if glimpse.label in self._barred else glimpse.label
        total, scored = self._votes.get(label, (0.0, 0.0))
        self._votes[label] = (total + weight, scored + weight * glimpse.score)

    def _elect(self, lead: float) -> None:
        if self.taught:
            return
        leader = max(self._votes, key=self._votes.__getitem__)
        if self._votes[leader][0] > lead * self._votes.get(self.label, (0.0, 0.0))[0]:
            self.label = leader
        self.score = self._votes[self.label][1] / sum(weight for weight, _ in self._votes.values())


def _cosine(first: Glimpse, second: Glimpse) -> float:
    (x, y, z), (u, v, w) = first.bearing, second.bearing
    return x * u + y * v + z * w


def _rulings(lessons: Sequence[Exemplar]) -> tuple[str | None, set[str]]:
    """What the user last said that the object is, and all that they said it is not."""
    taught, barred = None, set()
    for lesson in lessons:
        if lesson.kind == Kind.REJECTED:
            barred.add(lesson.label)
            taught = None if taught == lesson.label else taught
        else:
            barred.discard(lesson.label)
            taught = lesson.label
    return taught, barred
