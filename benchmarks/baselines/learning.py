"""Embed-cluster-assign, active learning, transport and labelling, in scikit-learn and POT."""

from collections.abc import Callable
from typing import Any

import numpy as np
import ot
from sklearn.base import clone
from sklearn.cluster import DBSCAN
from sklearn.manifold import TSNE
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors


def embed_cluster_assign(
    taught: np.ndarray, classes: np.ndarray, queries: np.ndarray, iterations: int
) -> np.ndarray:
    """Nearest exemplars vote, within the query's cluster if that has any."""
    positions = TSNE(max_iter=iterations, n_jobs=-1).fit_transform(np.vstack([taught, queries]))
    radius = 2.5 * np.median(NearestNeighbors().fit(positions).kneighbors()[0][:, -1])
    clusters = DBSCAN(eps=radius).fit_predict(positions)
    known, asked = np.split(positions, [len(taught)])
    of_known, of_asked = np.split(clusters, [len(taught)])
    labels = KNeighborsClassifier().fit(known, classes).predict(asked)
    for cluster in np.intersect1d(of_known[of_known >= 0], of_asked):
        voters, members = of_known == cluster, of_asked == cluster
        vote = KNeighborsClassifier(min(5, voters.sum())).fit(known[voters], classes[voters])
        labels[members] = vote.predict(asked[members])
    return labels


def breaking_ties(
    model: Any, labelled: np.ndarray, classes: np.ndarray, pool: np.ndarray
) -> np.ndarray:
    """Fit afresh, and rank the pool by the gap between its two likeliest classes."""
    ranked = np.sort(clone(model).fit(labelled, classes).predict_proba(pool))
    return np.argsort(ranked[:, -1] - ranked[:, -2])


def transport(source: np.ndarray, values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The source's `values` that each target sample receives."""
    cost = ot.dist(source.astype(np.float64), target.astype(np.float64), metric="euclidean")
    return ot.emd([], [], cost, numItermax=100_000_000).T @ values


def label_points(
    forest: Any, describe: Callable[[np.ndarray], np.ndarray], xyz: np.ndarray
) -> np.ndarray:
    return forest.predict(np.column_stack([describe(xyz), xyz[:, 2]]))
