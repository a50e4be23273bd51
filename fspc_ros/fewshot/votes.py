"""Assigning within clusters: what its neighbours on the map say of each unlabelled object."""

from dataclasses import dataclass

import numpy as np

from fspc_ros.fewshot.embedding.dbscan import NOISE
from fspc_ros.fewshot.head import ClassScores, Head
from fspc_ros.fewshot.vectors import nearest

_NEIGHBOURS = 12
_VOTE_SHARE = 0.55  # the neighbours' share in a belief; the rest is the object's own features'
_PASSES = 4
_MOST_COMPARED = 64


@dataclass(frozen=True, eq=False)
class Votes:
    """One row for each unlabelled object of a map. A new object takes its nearest one's place."""

    points: np.ndarray  # (N, D) projected
    shares: np.ndarray  # (N, C) of the vote; zeros outside any cluster
    thresholds: np.ndarray  # (N,) the cosine from which its cluster makes an object familiar, or 1

    @classmethod
    def count(
        cls, head: Head, points: np.ndarray, positions: np.ndarray, clusters: np.ndarray
    ) -> "Votes":
        """The map's rows are the head's anchors, then the unlabelled `points`."""
        anchors = len(head.points)
        neighbours, squares = nearest(positions[anchors:], positions, _NEIGHBOURS + 1)
        own = clusters[anchors:, None]
        voters = (clusters[neighbours] == own) & (own != NOISE)
        voters &= neighbours != anchors + np.arange(len(points))[:, None]
        say = np.concatenate([np.minimum(head.anchors.weights, 1), np.ones(len(points))])
        weights = voters * say[neighbours] / (1 + squares.astype(np.float64)) ** 2
        weights = (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)).astype("f4")
        alone = head.scores(points).probabilities
        beliefs = np.concatenate([head.anchors.one_hot(), alone])
        for _ in range(_PASSES):
            shares = (weights[:, None] @ beliefs[neighbours])[:, 0]
            beliefs[anchors:] = _blend(alone, shares)
        return cls(points, shares, _cluster_thresholds(head, points, clusters))

    def apply(self, head: Head, points: np.ndarray, scores: ClassScores) -> ClassScores:
        """The head's scores on projected points, after the vote at their places."""
        places, squares = (column[:, 0] for column in nearest(points, self.points, 1))
        cosines = 1 - squares / 2
        # An object that is nearer to an exemplar than to any unlabelled one takes no vote.
        counted = cosines > scores.likeness
        voted = _blend(
            scores.probabilities, self.shares[places] * counted[:, None] * scores.allowed
        )
        supported = head.familiarity(cosines, self.thresholds[places])
        supported *= self.thresholds[places] < 1
        supported *= scores.allowed[np.arange(len(points)), voted.argmax(axis=1)]
        # A cluster makes an object familiar, but never as much as an exemplar would.
        familiarity = np.maximum(scores.familiarity, supported * (0.6 + 0.4 * scores.familiarity))
        return scores._replace(probabilities=voted, familiarity=familiarity)


def _blend(own: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return own * (1 - _VOTE_SHARE * shares.sum(axis=1, keepdims=True)) + _VOTE_SHARE * shares


def _cluster_thresholds(head: Head, points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """A cluster is one kind if its members would know each other. Then one label names it all."""
    of_anchor, of_point = np.split(clusters, [len(head.points)])
    thresholds = np.full(len(points), 1, np.float32)
    for cluster in np.setdiff1d(np.intersect1d(of_anchor, of_point), NOISE):
        classes = head.anchors.classes[of_anchor == cluster]
        members = points[of_point == cluster][:_MOST_COMPARED]
        threshold = head.thresholds[classes[0]]
        known = (members @ head.points[of_anchor == cluster].T).max(axis=1) >= threshold
        tight = np.quantile(members @ members.T, 0.25) >= threshold
        if tight and known.any() and (classes == classes[0]).all():
            thresholds[of_point == cluster] = threshold
    return thresholds
