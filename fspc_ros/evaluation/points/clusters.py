"""Scoring clusters against classes or instances, and comparing the ways to cluster."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import get_args

import numpy as np
from sklearn import metrics

from fspc_ros.config.semantics import Algorithm, ClusterSettings, Space
from fspc_ros.semantics.clustering import Clustering, cluster_room, split_clusters, with_scores
from fspc_ros.semantics.labeller import PointLabeller
from fspc_ros.semantics.room import Room

Scores = dict[str, float]
AGREEMENTS = ("homogeneity", "ARI", "FMI", "AMI", "cluster purity", "label purity")
SEGMENTER = "our segmenter"
DEFAULT_SPLIT = 0.1  # metres
_MOST_SCORED = 20_000  # points; the expected mutual information is slow


class ClusterStudy:
    """Gathers the scores of `settings`, or with `compare` of every variant, room by room."""

    example: tuple[Room, Clustering]  # the last room

    def __init__(self, settings: ClusterSettings, compare: bool = False) -> None:
        self.settings, self._compare = settings, compare
        self.room_count = 0
        self._scores: dict[str, dict[str, list[Scores]]] = {}

    def add(self, room: Room) -> Clustering:
        """Returns the room's clusters under `settings`."""
        results = dict(variants(room, self.settings)) if self._compare else {}
        own = title_of(self.settings)
        if own not in results:
            results[own] = cluster_room(room, self.settings)
        results[SEGMENTER] = segmenter_clustering(room, self.settings)
        for title, clustering in results.items():
            for against, scores in score_clustering(room, clustering).items():
                self._scores.setdefault(against, {}).setdefault(title, []).append(scores)
        self.room_count += 1
        self.example = room, results[own]
        return results[own]

    def means(self) -> dict[str, dict[str, dict[str, float | None]]]:
        """By what was scored against, then by method. None where no room defines the score."""
        return {
            against: {title: _means(rooms) for title, rooms in methods.items()}
            for against, methods in self._scores.items()
        }


def _means(rooms: Sequence[Scores]) -> dict[str, float | None]:
    defined = {name: [s[name] for s in rooms if np.isfinite(s[name])] for name in rooms[0]}
    return {name: float(np.mean(values)) if values else None for name, values in defined.items()}


def agreement(truth: np.ndarray, clusters: np.ndarray) -> Scores:
    """`AGREEMENTS` in percent, over a sample of the points that have both."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero((truth >= 0) & (clusters >= 0)))
    truth, clusters = truth[rows[:_MOST_SCORED]], clusters[rows[:_MOST_SCORED]]
    shared = metrics.cluster.contingency_matrix(truth, clusters, sparse=True)
    figures = (
        metrics.homogeneity_score(truth, clusters),
        metrics.adjusted_rand_score(truth, clusters),
        metrics.fowlkes_mallows_score(truth, clusters),
        metrics.adjusted_mutual_info_score(truth, clusters),
        shared.max(axis=0).sum() / len(truth),  # points in their cluster's commonest label
        shared.max(axis=1).sum() / len(truth),  # points in their label's commonest cluster
    )
    return {name: 100 * float(figure) for name, figure in zip(AGREEMENTS, figures, strict=True)}


def score_clustering(room: Room, clustering: Clustering) -> dict[str, Scores]:
    """Against `classes` and `instances`, where the room has them; and `unlabelled`, always."""
    count = {"clusters": float(len(np.unique(clustering.clusters[clustering.clusters >= 0])))}
    separation = {"silhouette": clustering.silhouette, "Davies-Bouldin": clustering.davies_bouldin}
    scores = {"unlabelled": count | separation}
    for name, truth in (("classes", room.labels), ("instances", room.instances)):
        if truth is not None and ((truth >= 0) & (clustering.clusters >= 0)).any():
            scores[name] = count | agreement(truth, clustering.clusters)
    return scores


def title_of(settings: ClusterSettings) -> str:
    parts = [{"kmeans": "K-means", "gmm": "GMM"}[settings.algorithm], settings.space]
    return ", ".join(parts + ["normals"] * settings.geometry + ["split"] * bool(settings.split))


def variants(room: Room, settings: ClusterSettings) -> Iterator[tuple[str, Clustering]]:
    """Every algorithm and kind of features; those in the space of `settings` also split."""
    for algorithm, space, geometry in product(get_args(Algorithm), get_args(Space), (False, True)):
        choice = {"algorithm": algorithm, "space": space, "geometry": geometry, "split": 0.0}
        whole = settings.model_copy(update=choice)
        clustering = cluster_room(room, whole)
        yield title_of(whole), clustering
        if space == settings.space:
            split = whole.model_copy(update={"split": settings.split or DEFAULT_SPLIT})
            yield title_of(split), split_clusters(room, clustering, split)


def segmenter_clustering(room: Room, settings: ClusterSettings) -> Clustering:
    """Our objects, and the connected parts of floor, wall and ceiling. Nothing is fitted."""
    instances = PointLabeller.untrained(voxel_size=settings.voxel_size).parse(room.xyz).instances
    return with_scores(room, instances, settings)
