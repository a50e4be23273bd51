"""Embed, cluster, assign as it was published."""

import numpy as np

from fspc_ros.fewshot.embedding.dbscan import NOISE
from fspc_ros.fewshot.vectors import nearest


def vote_in_clusters(
    positions: np.ndarray, clusters: np.ndarray, classes: np.ndarray, neighbours: int = 5
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's vote shares (Q, C) among the nearest labelled objects of its own cluster.

    The first `len(classes)` rows of the map are the labelled objects, and the rest the queries.
    The method is silent on noise and on clusters without a label. Those queries take the vote of
    their nearest labelled objects anywhere, and are False in the second array (Q,).
    """
    labelled, queries = np.split(positions, [len(classes)])
    of_labelled, of_query = np.split(clusters, [len(classes)])
    decided = (of_query != NOISE) & np.isin(of_query, of_labelled)
    electorates = [(~decided, np.ones(len(classes), bool))]
    electorates += [(of_query == c, of_labelled == c) for c in np.unique(of_query[decided])]
    votes = np.zeros((len(queries), classes.max() + 1))
    for asked, voters in electorates:
        ballots = classes[voters][nearest(queries[asked], labelled[voters], neighbours)[0]]
        # The slight slope settles a tie for the class with the nearest voter.
        weights = 1 + 1e-3 * 0.5 ** np.arange(ballots.shape[1])
        np.add.at(votes, (np.flatnonzero(asked)[:, None], ballots), weights / weights.sum())
    return votes, decided
