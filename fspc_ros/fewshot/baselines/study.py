"""The reducers and clusterers that the published study compares."""

import warnings

import numpy as np

from fspc_ros.config.classifier import Reducer, StudySettings
from fspc_ros.errors import InputError
from fspc_ros.fewshot.embedding.dbscan import dbscan
from fspc_ros.fewshot.embedding.tsne import tsne

MAX_DENSE = 5000  # objects; these alternatives hold a matrix of all pairs
_DENSE = ("mds", "lle", "isomap", "agglomerative", "spectral")
_GRAPH_NEIGHBOURS = 10


def reduce(features: np.ndarray, reducer: Reducer = "tsne") -> np.ndarray:
    """(N, 2) positions."""
    if reducer == "tsne" or len(features) < 5:
        return tsne(features)
    from sklearn import decomposition, manifold

    _check_size(reducer, len(features))
    neighbours = min(_GRAPH_NEIGHBOURS, len(features) - 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # well-parted classes leave the neighbour graph in pieces
        models = {
            "pca": decomposition.PCA(2, random_state=0),
            "mds": manifold.MDS(2, n_init=1, max_iter=100, random_state=0),
            "lle": manifold.LocallyLinearEmbedding(n_neighbors=neighbours, eigen_solver="dense"),
            "isomap": manifold.Isomap(n_neighbors=neighbours),
        }
        return models[reducer].fit_transform(features.astype(np.float64)).astype(np.float32)


def cluster(positions: np.ndarray, study: StudySettings, classes: int) -> np.ndarray:
    """A cluster number a position. All but DBSCAN are asked for one cluster a class."""
    if study.clusterer == "dbscan" or len(positions) <= max(classes, _GRAPH_NEIGHBOURS):
        return dbscan(positions, study.radius, study.min_count)
    from sklearn.cluster import AgglomerativeClustering, KMeans, SpectralClustering
    from sklearn.mixture import GaussianMixture

    _check_size(study.clusterer, len(positions))
    models = {
        "kmeans": KMeans(classes, n_init=4, random_state=0),
        "gmm": GaussianMixture(classes, random_state=0),
        "agglomerative": AgglomerativeClustering(classes),
        "spectral": SpectralClustering(classes, affinity="nearest_neighbors", random_state=0),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return models[study.clusterer].fit_predict(positions.astype(np.float64)).astype(np.int64)


def _check_size(name: str, count: int) -> None:
    if name in _DENSE and count > MAX_DENSE:
        raise InputError(f"{name} takes at most {MAX_DENSE:,} objects, not {count:,}")
