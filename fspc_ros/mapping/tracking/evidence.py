"""A track's views, their votes for its label, and what the user has taught about it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fspc_ros.fewshot.bank import Exemplar, Subject
from fspc_ros.fewshot.bank.records import checksum
from fspc_ros.fewshot.labels import UNKNOWN, Kind

_VOTE_MEMORY = 40.0  # good views after which a vote has faded to a third
_MIN_VOTE = 0.01
_LEAD = 1.5  # times the current label's votes, which another needs to replace it
_RESTART_VOTES = 4.0  # that the stored views cast after teaching changed their labels
_MAX_EXEMPLARS = 100
_MAX_MARKS = 16
_MAX_MISMATCHES = 15  # whole views with another label, after which a taught object was swapped
# Cosines between bearings: 16 and 4 degrees.
_DISTINCT = 0.96
_SAME = 0.9975
_MIN_QUALITY = 1e-6
_GOOD_VIEW = 0.45  # of the best view's weight
_CLEARLY_BETTER = 1.25  # times the weight of a stored view from a slightly different bearing
_AGEING = 0.995  # of a stored view's quality per frame, so that a newer one can replace it


@dataclass(eq=False, slots=True)
class View:
    """One view of an object."""

    points: np.ndarray  # (n, 3), z up
    features: np.ndarray
    bearing: tuple[float, float, float]  # unit vector towards the sensor
    radius: float  # half its box's diagonal, in metres
    quality: float  # 1 for a segment that is neither cut, split nor shared
    label: str = UNKNOWN
    score: float = 0.0

    def weight(self, radius: float) -> float:
        """Its quality, reduced if it is larger or smaller than an object of this radius."""
        likeness = (min(radius, self.radius) + 1e-3) / (max(radius, self.radius) + 1e-3)
        return self.quality * likeness**3


class Evidence:
    """`radius`, in every method, is that of the track's fused shape."""

    def __init__(self) -> None:
        self.label = UNKNOWN
        self.score = 0.0
        self.views: list[View] = []
        self.exemplar_ids: list[int] = []  # that the bank took from this object, oldest first
        self.taught = False
        self._times: dict[int, float] = {}  # of those, as another bank may reuse their ids
        self._marks: list[int] = []  # see `Subject`
        self._mismatches = 0
        self._rejected: set[str] = set()  # labels that the user said it is not
        self._latest: View | None = None
        self._votes: dict[str, tuple[float, float]] = {}  # weight, and weight times score

    def add(self, view: View, radius: float, max_views: int) -> None:
        view.features = view.features.copy()  # or it would keep its frame's batch alive
        self._latest = view
        self._keep(view, radius, max_views)
        view_weight = view.weight(radius)
        fade = 1 - view_weight / _VOTE_MEMORY
        self._votes = {
            label: (weight * fade, scored * fade)
            for label, (weight, scored) in self._votes.items()
            if weight > _MIN_VOTE
        }
        self._vote(view, view_weight)
        self._choose_label(_LEAD)

    def is_replaced(self, view: View, displaced: bool) -> bool:
        """Whether a taught object left its place, and what has stood there since is another."""
        if not self.taught or view.label == self.label:
            self._mismatches = 0
        elif self._mismatches:
            self._mismatches += view.quality == 1
        elif displaced:
            self._mismatches = 1
        return self._mismatches > _MAX_MISMATCHES

    def good_views(self, radius: float) -> list[View]:
        """The distinct views, best first, without those of only a part, or of several objects."""
        weights = {each: each.weight(radius) for each in self.views}
        ranked = sorted(weights, key=weights.__getitem__, reverse=True)
        return [each for each in ranked if weights[each] >= _GOOD_VIEW * weights[ranked[0]]]

    def views_to_relabel(self, radius: float) -> list[View]:
        """The views to classify again after teaching."""
        good = self.good_views(radius)
        return good if self._latest is None or self._latest in good else [*good, self._latest]

    def note_exemplars(self, exemplar_ids: Sequence[int]) -> None:
        """The user taught or rejected it. That holds while the bank has any of these."""
        earlier = [each for each in self.exemplar_ids if each not in exemplar_ids]
        self.exemplar_ids = [*earlier, *exemplar_ids][-_MAX_EXEMPLARS:]
        self._times = {each: self._times[each] for each in earlier if each in self._times}

    def _own_exemplars(self, exemplars: Mapping[int, Exemplar]) -> list[Exemplar]:
        """Those that the bank has now. An id that has come to mean another exemplar is dropped."""
        self.exemplar_ids = [
            each
            for each in self.exemplar_ids
            if each not in exemplars
            or self._times.setdefault(each, exemplars[each].time) == exemplars[each].time
        ]
        return [exemplars[each] for each in self.exemplar_ids if each in exemplars]

    def note_file(self, view: np.ndarray) -> None:
        """A map file has this as its first view, by which any run that loads it can know it."""
        mark = checksum(view.astype("<f4").tobytes())
        self._marks = [*(each for each in self._marks if each != mark), mark]
        del self._marks[1:-_MAX_MARKS]  # the first may be of the file that it came from

    def subject(self, exemplars: Mapping[int, Exemplar]) -> Subject:
        """How a bank with these exemplars may know this object from earlier lessons."""
        return Subject([each.id for each in self._own_exemplars(exemplars)], list(self._marks))

    def inherit(self, earlier: "Evidence") -> None:
        """Another track turned out to be the same object: take its exemplars and marks."""
        ids = [each for each in earlier.exemplar_ids if each not in self.exemplar_ids]
        self.exemplar_ids = [*ids, *self.exemplar_ids][-_MAX_EXEMPLARS:]
        self._times = earlier._times | self._times
        self._marks = list(dict.fromkeys([*earlier._marks, *self._marks]))

    def relabel(
        self,
        predictions: Iterable[tuple[View, str, float]],
        classes: Collection[str],
        exemplars: Mapping[int, Exemplar],
    ) -> None:
        """Take in new labels and scores for `views_to_relabel`, and the bank's exemplars by id."""
        taught, rejected = _user_labels(self._own_exemplars(exemplars))
        views, changed = [], self.taught or rejected != self._rejected
        for view, label, score in predictions:
            changed |= label != view.label
            view.label, view.score = label, score
            views.append(view)
        self.taught, self._rejected = taught is not None, rejected
        # Teaching that left these views as they were is no reason to drop many frames' votes.
        if changed or not self._votes or not self._votes.keys() <= {*classes, UNKNOWN}:
            self._votes = {}
            total = sum(view.quality for view in views)
            for view in views:
                self._vote(view, _RESTART_VOTES * view.quality / total)
            self._choose_label(1.0)
        if taught is not None:
            self.label, self.score = taught, 1.0

    def _keep(self, view: View, radius: float, max_views: int) -> None:
        cosines = [_cosine(view, old) for old in self.views]
        nearest = max(cosines, default=-1.0)
        if nearest < _DISTINCT:
            self.views.append(view)
            while len(self.views) > max_views:
                pair = max(combinations(self.views, 2), key=lambda each: _cosine(*each))
                self.views.remove(min(pair, key=lambda each: each.weight(radius)))
            return
        slot = cosines.index(nearest)
        old = self.views[slot]
        old.quality = max(old.quality * _AGEING, _MIN_QUALITY)
        if view.weight(radius) > old.weight(radius) * (1 if nearest > _SAME else _CLEARLY_BETTER):
            # The slot keeps its bearing, or a slow circle would drag one view all the way round.
            view.bearing = old.bearing
            self.views[slot] = view

    def _vote(self, view: View, weight: float) -> None:
        label = UNKNOWN if view.label in self._rejected else view.label
        total, scored = self._votes.get(label, (0.0, 0.0))
        self._votes[label] = (total + weight, scored + weight * view.score)

    def _choose_label(self, lead: float) -> None:
        if self.taught:
            return
        leader = max(self._votes, key=self._votes.__getitem__)
        if self._votes[leader][0] > lead * self._votes.get(self.label, (0.0, 0.0))[0]:
            self.label = leader
        self.score = self._votes[self.label][1] / sum(weight for weight, _ in self._votes.values())


def _cosine(first: View, second: View) -> float:
    (x, y, z), (u, v, w) = first.bearing, second.bearing
    return x * u + y * v + z * w


def _user_labels(exemplars: Sequence[Exemplar]) -> tuple[str | None, set[str]]:
    """What the user last said that the object is, and all that they said it is not."""
    taught, rejected = None, set()
    for exemplar in exemplars:
        if exemplar.kind == Kind.REJECTED:
            rejected.add(exemplar.label)
            taught = None if taught == exemplar.label else taught
        else:
            rejected.discard(exemplar.label)
            taught = exemplar.label
    return taught, rejected
