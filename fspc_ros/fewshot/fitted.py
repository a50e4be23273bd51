"""Embed, cluster, assign: a classifier's fitted state. It never changes, so threads share it."""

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
    plain: Probabilities | None = None  # a baseline, in the place of the head's probabilities
    layout: Layout | None = None  # the default method has this and the votes; the others neither
    votes: Votes | None = None

    @classmethod
    def of(cls, training: TrainingSet, prior: Prior, method: str) -> "Fitted":
        support = training.taught.joined(weighed(training.model_labelled, training.taught, prior))
        plain = PLAIN_HEADS[method](support) if method in PLAIN_HEADS else None
        head = Head(support, prior, training.rejected, training.variants)
        return cls(training, support, head, plain)

    def among(self, unlabelled: np.ndarray, former: Layout | None = None) -> "Fitted":
        """Run t-SNE and DBSCAN on the exemplars and these features, and count the votes."""
        points = np.concatenate([self.head.points, self.head.prior.project(unlabelled)])
        return self.in_layout(Layout.of(points, former))

    def in_layout(self, layout: Layout) -> "Fitted":
        return replace(self, layout=layout, votes=Votes.count(self.head, layout))

    def scores(self, features: np.ndarray) -> ClassScores:
        points = self.head.prior.project(features)
        own = self.head.scores(points)
        if self.layout is None or self.votes is None:
            return _overruled(own, self.plain(features)) if self.plain else own
        # Embed: each query takes its place in the t-SNE map, beside the object most like it.
        places, cosines = self.layout.embed(points)
        # Cluster: that puts it in one of DBSCAN's clusters, or in none.
        clusters = self.layout.clusters[places]
        # Assign: its neighbours in that cluster vote, beside its own likeness to the exemplars.
        return self.votes.assign(own, places, clusters, cosines)

    def scores_as_published(
        self, features: np.ndarray, seen: np.ndarray, study: StudySettings
    ) -> ClassScores:
        """Familiar is what falls in a cluster with a labelled object.

        The method gives no probabilities, so the winner has them all, even by a tie-break.
        """
        positions = reduce(np.concatenate([self.support.features, features, seen]), study.reducer)
        clusters = cluster(positions, study, self.support.class_count)
        votes, decided = vote_in_clusters(
            positions, clusters, self.support.classes, study.neighbours
        )
        scores = self.scores(features)
        familiarity = (decided[: len(features)] + scores.familiarity) / 2
        shares = _overruled(scores, votes[: len(features)]).probabilities
        winners = np.eye(shares.shape[1])[shares.argmax(axis=1)]
        return scores._replace(probabilities=winners, familiarity=familiarity)


def _overruled(scores: ClassScores, probabilities: np.ndarray) -> ClassScores:
    """Another method's probabilities, which the user's rejections bind too."""
    odds = (probabilities + 1e-9) * scores.allowed
    return scores._replace(probabilities=odds / odds.sum(axis=1, keepdims=True))
