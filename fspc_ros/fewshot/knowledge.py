"""All that a classifier knows at one moment. It never changes, so any thread may read it."""

from dataclasses import dataclass, replace

import numpy as np

from fspc_ros.config.classifier import StudySettings
from fspc_ros.fewshot.active.adaptation import weighed
from fspc_ros.fewshot.baselines.paper import vote_in_clusters
from fspc_ros.fewshot.baselines.plain import PLAIN_HEADS, Probabilities
from fspc_ros.fewshot.baselines.study import cluster, reduce
from fspc_ros.fewshot.embedding.layout import Layout
from fspc_ros.fewshot.head import Head, Verdict
from fspc_ros.fewshot.lessons import Lessons
from fspc_ros.fewshot.prior import Prior
from fspc_ros.fewshot.support import Support
from fspc_ros.fewshot.votes import Votes


@dataclass(frozen=True, eq=False)
class Knowledge:
    lessons: Lessons
    support: Support  # the taught exemplars and the model-labelled ones
    head: Head
    plain: Probabilities | None = None  # in the place of the head's
    votes: Votes | None = None

    @classmethod
    def of(cls, lessons: Lessons, prior: Prior, method: str) -> "Knowledge":
        support = lessons.taught.joined(weighed(lessons.model_labelled, lessons.taught, prior))
        plain = PLAIN_HEADS[method](support) if method in PLAIN_HEADS else None
        return cls(lessons, support, Head(support, prior, lessons.rejected), plain)

    def among(self, points: np.ndarray, layout: Layout) -> "Knowledge":
        """With the vote of unlabelled points, which are placed in the map as the anchors are."""
        places = layout.locate(np.concatenate([self.head.points, points]))
        return replace(self, votes=Votes.count(self.head, points, *places))

    def mapped_with(self, points: np.ndarray) -> "Knowledge":
        """With the vote of unlabelled points, in a new map of them and the anchors."""
        layout = Layout.of(np.concatenate([self.head.points, points]))
        return replace(
            self, votes=Votes.count(self.head, points, layout.positions, layout.clusters)
        )

    def judge(self, features: np.ndarray) -> Verdict:
        points = self.head.prior.project(features)
        verdict = self.head.judge(points)
        if self.plain is not None:
            return _overruled(verdict, self.plain(features))
        return self.votes.sway(self.head, points, verdict) if self.votes else verdict

    def judge_as_published(
        self, features: np.ndarray, seen: np.ndarray, study: StudySettings
    ) -> Verdict:
        """Familiar is what falls in a cluster with a labelled object."""
        positions = reduce(np.concatenate([self.support.features, features, seen]), study.reducer)
        clusters = cluster(positions, study, self.support.class_count)
        votes, decided = vote_in_clusters(
            positions, clusters, self.support.classes, study.neighbours
        )
        verdict = self.judge(features)
        familiarity = (decided[: len(features)] + verdict.familiarity) / 2
        return _overruled(verdict, votes[: len(features)])._replace(familiarity=familiarity)


def _overruled(verdict: Verdict, probabilities: np.ndarray) -> Verdict:
    """Another method's probabilities, which the user's rejections bind too."""
    odds = (probabilities + 1e-9) * verdict.allowed
    return verdict._replace(probabilities=odds / odds.sum(axis=1, keepdims=True))
