"""The plain heads, to compare against: nearest neighbour, prototypes and logistic regression."""

from collections.abc import Callable

import numpy as np

from fspc_ros.fewshot.support import Support
from fspc_ros.fewshot.vectors import group_means, squared_distances
from fspc_ros.networks.probabilities import softmax

Probabilities = Callable[[np.ndarray], np.ndarray]  # features (N, D) to (N, classes)
_QUERIES_AT_ONCE = 256


def nearest_neighbour(support: Support) -> Probabilities:
    ordered = support.by_class()
    rows, starts = ordered.features, ordered.class_starts()

    def probabilities(features: np.ndarray) -> np.ndarray:
        parts = np.array_split(features, 1 + len(features) // _QUERIES_AT_ONCE)
        squares = [np.minimum.reduceat(squared_distances(p, rows), starts, axis=1) for p in parts]
        return _from_distances(np.concatenate(squares))

    return probabilities


def prototypes(support: Support) -> Probabilities:
    means = group_means(support.features, support.classes, support.class_count)
    return lambda features: _from_distances(squared_distances(features, means))


def logistic(support: Support) -> Probabilities:
    if support.class_count == 1:
        return prototypes(support)
    from sklearn.linear_model import LogisticRegression

    # One scale for all columns, so that the regularisation means the same for any encoder.
    mean = support.features.mean(axis=0)
    scale = max(float(np.sqrt(support.features.var(axis=0).sum())), 1e-12)
    model = LogisticRegression(C=30, class_weight="balanced", max_iter=1000)
    model.fit((support.features - mean) / scale, support.classes, support.weights)
    return lambda features: model.predict_proba((features - mean) / scale)


def _from_distances(squares: np.ndarray) -> np.ndarray:
    return softmax(-4 * np.log(squares + 1e-12))


PLAIN_HEADS = {"nearest": nearest_neighbour, "prototypes": prototypes, "logistic": logistic}
