"""A track's label: the running mean of its views' scores, and when that changes the label."""

from collections.abc import Collection, Iterable, Mapping

from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.fewshot.prediction import MOST_HYPOTHESES, Hypothesis

Scores = Mapping[str, float]  # by label; one that is missing scores 0

_MEMORY = 40.0  # good views after which one has faded to a third
_FUSED_SHARE = 0.3
# Against flicker: what a label must have above `min_score`, or above the current label.
_MARGIN, _LEAD = 0.04, 0.1
_NEGLIGIBLE = 1e-3


class RunningScores:
    def __init__(self) -> None:
        self.label = UNKNOWN
        self.score = 1.0
        self.hypotheses: tuple[Hypothesis, ...] = ()
        self._means: dict[str, float] = {}
        self._weight = 0.0

    def add(self, scores: Scores, weight: float) -> None:
        earlier = self._weight * (1 - weight / _MEMORY)
        self._means = mean_of([(self._means, earlier), (scores, weight)])
        self._weight = earlier + weight

    def shift(self, before: Scores, after: Scores, classes: Collection[str], weight: float) -> None:
        """The stored views' scores went from `before` to `after`: so would all the frames' have.

        A track without frames, as from a file, starts with this `weight`.
        """
        means = {}
        for label in filter(classes.__contains__, {**self._means, **after}):
            old, new = before.get(label, 0.0), after.get(label, 0.0)
            mean = self._means.get(label, 0.0)
            # In proportion, so that 0 stays within reach of a fall, and 1 of a rise.
            falls = new < old
            means[label] = (
                mean * new / old if falls else 1 - (1 - mean) * (1 - new) / (1 - old or 1)
            )
        total = max(sum(means.values()), 1.0)  # they are chances, of which one at most comes true
        self._means = {label: mean / total for label, mean in means.items()}
        self._weight = self._weight or weight

    def choose(
        self, fused: Scores | None, barred: Collection[str], least: float, steady: bool
    ) -> None:
        """`least` is `min_score`. If `steady`, a new label must be clearly the better one."""
        means = self._means
        if fused is not None:
            means = mean_of([(means, 1 - _FUSED_SHARE), (fused, _FUSED_SHARE)])
        ranked = sorted((item for item in means.items() if item[0] not in barred), key=_worst_last)
        self.hypotheses = tuple(Hypothesis(*item) for item in ranked[:MOST_HYPOTHESES])
        best, top = ranked[0] if ranked else (UNKNOWN, 0.0)
        current = dict(ranked).get(self.label, -1.0)
        if steady and current >= max(least, top - _LEAD):
            self.score = current
        elif ranked and top >= least + _MARGIN * (steady and least > 0):
            self.label, self.score = best, top
        else:
            self.label, self.score = UNKNOWN, 1 - top


def mean_of(weighted: Iterable[tuple[Scores, float]]) -> dict[str, float]:
    sums: dict[str, float] = {}
    total = 0.0
    for scores, weight in weighted:
        total += weight
        for label, score in scores.items():
            sums[label] = sums.get(label, 0.0) + weight * score
    return {label: value / total for label, value in sums.items() if value > _NEGLIGIBLE * total}


def _worst_last(item: tuple[str, float]) -> tuple[float, str]:
    return -item[1], item[0]
