"""A classifier's fitted state. It never changes, so any thread may read it."""

from dataclasses import dataclass, replace

import numpy as np

from fspc_ros.config.classifier import StudySettings
from fspc_ros.fewshot.active.adaptation import weighed
from fspc_ros.fewshot.baselines.paper import vote_in_clusters
from fspc_ros.fewshot.baselines.plain import PLAIN_HEADS, Probabilities
from fspc_ros.fewshot.baselines.study import cluster, reduce
from fspc_ros.fewshot.embedding.layout import Layout
from fspc_ros.fewshot.head import ClassScores, Head
from fspc_ros.fewshot.prior import Prior
from fspc_ros.fewshot.support import Support
from fspc_ros.fewshot.training_set import TrainingSet
from fspc_ros.fewshot.votes import Votes


@dataclass(frozen=True, eq=False)
class Fitted:
    training: TrainingSet
    support: Support  # the taught exemplars and the model-labelled ones
    head: Head
    plain: Probabilities | None = None  # in the place of the head's
    votes: Votes | None = None

    @classmethod
    def of(cls, training: TrainingSet, prior: Prior, method: str) -> "Fitted":
        support = training.taught.joined(weighed(training.model_labelled, training.taught, prior))
        plain = PLAIN_HEADS[method](support) if method in PLAIN_HEADS else None
        return cls(training, support, Head(support, prior, training.rejected), plain)

    def among(self, points: np.ndarray, layout: Layout) -> "Fitted":
        """With the vote of unlabelled points, which are placed in the map as the anchors are."""
        places = layout.locate(np.concatenate([self.head.points, points]))
        return replace(self, votes=Votes.count(self.head, points, *places))

    def mapped_with(self, points: np.ndarray) -> "Fitted":
        """With the vote of unlabelled points, in a new map of them and the anchors."""
        layout = Layout.of(np.concatenate([self.head.points, points]))
        return replace(
            self, votes=Votes.count(self.head, points, layout.positions, layout.clusters)
        )

    def scores(self, features: np.ndarray) -> ClassScores:
        points = self.head.prior.project(features)
        scores = self.head.scores(points)
        if self.plain is not None:
            return _overruled(scores, self.plain(features))
        return self.votes.apply(self.head, points, scores) if self.votes else scores

    def scores_as_published(
        self, features: np.ndarray, seen: np.ndarray, study: StudySettings
    ) -> ClassScores:
        """Familiar is what falls in a cluster with a labelled object."""
        positions = reduce(np.concatenate([self.support.features, features, seen]), study.reducer)
        clusters = cluster(positions, study, self.support.class_count)
        votes, decided = vote_in_clusters(
            positions, clusters, self.support.classes, study.neighbours
        )
        scores = self.scores(features)
        familiarity = (decided[: len(features)] + scores.familiarity) / 2
        return _overruled(scores, votes[: len(features)])._replace(familiarity=familiarity)


def _overruled(scores: ClassScores, probabilities: np.ndarray) -> ClassScores:
    """Another method's probabilities, which the user's rejections bind too."""
    odds = (probabilities + 1e-9) * scores.allowed
    return scores._replace(probabilities=odds / odds.sum(axis=1, keepdims=True))
