"""Clustering one room without labels: K-means or a Gaussian mixture on per-point features."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import davies_bouldin_score, homogeneity_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from fspc_ros.config.semantics import ClusterSettings
from fspc_ros.errors import InputError
from fspc_ros.geometry.grouping import look_up
from fspc_ros.semantics.features.point_features import NORMAL_AND_CURVATURE, point_features
from fspc_ros.semantics.instances import connected_parts
from fspc_ros.semantics.room import UNLABELLED, Room, thin

COARSE_COUNTS = (2, 10, 20, 30, 40, 50)
_FINE_REACH = 5  # The fine sweep tries every count this near to the coarse sweep's best.
_PCA_VARIANCE = 0.95
_SILHOUETTE_SAMPLE = 1500
_BATCH_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Clustering:
    clusters: np.ndarray  # of each point; -1 where it is not finite
    count: int  # before any split
    sweep: dict[int, float]  # the criterion at each count that was tried
    silhouette: float
    davies_bouldin: float


def cluster_room(room: Room, settings: ClusterSettings) -> Clustering:
    """Fit on a sample of the room's voxels, then assign them all."""
    voxels, of_point = thin(room, settings.voxel_size)
    if len(voxels.xyz) < 4:
        raise InputError(f"{room.name or 'the scan'} has too few points to cluster")
    features = cluster_features(voxels, settings)
    rows = np.random.default_rng(settings.seed).permutation(len(features))[: settings.sample]
    model, count, scores = _best_model(features[rows], features, voxels, settings)
    batches = np.array_split(features, 1 + len(features) // _BATCH_ROWS)
    clusters = np.concatenate([model.predict(batch) for batch in batches])
    separation = separation_of(features[rows], clusters[rows])
    result = Clustering(look_up(clusters, of_point), count, scores, *separation)
    return split_clusters(room, result, settings) if settings.split else result


def split_clusters(room: Room, clustering: Clustering, settings: ClusterSettings) -> Clustering:
    """Each cluster cut into its parts that are connected by steps of `settings.split` or less."""
    voxels, of_point = thin(Room(room.xyz, clustering.clusters), settings.voxel_size)
    parts = connected_parts(voxels.xyz, voxels.labels, settings.split)
    split = with_scores(room, look_up(parts, of_point), settings)
    return replace(split, count=clustering.count, sweep=clustering.sweep)


def with_scores(room: Room, clusters: np.ndarray, settings: ClusterSettings) -> Clustering:
    """Any grouping of the room's points, with its separation in the features of `settings`."""
    voxels, _ = thin(replace(room, labels=clusters), settings.voxel_size)
    rows = np.random.default_rng(settings.seed).permutation(len(voxels.xyz))
    separation = separation_of(cluster_features(voxels, settings)[rows], voxels.labels[rows])
    return Clustering(clusters, int(clusters.max()) + 1, {}, *separation)


def cluster_features(room: Room, settings: ClusterSettings) -> np.ndarray:
    """Position in metres, colour from 0 to 255, normal and curvature; then scaled or projected."""
    columns = [room.xyz] if room.colors is None else [room.xyz, room.colors]
    if settings.geometry:
        columns.append(point_features(room.xyz)[:, NORMAL_AND_CURVATURE])
    features = np.hstack(columns, dtype=np.float64)
    if settings.space != "raw":
        features = scale(features, copy=False)
    if settings.space == "pca":
        features = PCA(_PCA_VARIANCE, svd_solver="full").fit_transform(features)
    return features


def separation_of(features: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
    """Silhouette and Davies-Bouldin index of shuffled rows; NaN where they are not defined."""
    features, clusters = features[:_SILHOUETTE_SAMPLE], clusters[:_SILHOUETTE_SAMPLE]
    if not 1 < len(np.unique(clusters)) < len(clusters):
        return np.nan, np.nan
    return silhouette_score(features, clusters), davies_bouldin_score(features, clusters)


def cluster_labels(room: Room, settings: ClusterSettings) -> np.ndarray:
    """Labels as coarse as the room's clusters: each takes the commonest class among its points."""
    clusters = cluster_room(room, settings).clusters
    known = (clusters >= 0) & (room.labels >= 0)
    classes, columns = np.unique(room.labels[known], return_inverse=True)
    votes = np.zeros((clusters.max() + 1, len(classes) + 1), np.int64)
    np.add.at(votes, (clusters[known], columns + 1), 1)
    return look_up(np.append(UNLABELLED, classes)[votes.argmax(axis=1)], clusters)


def _best_model(
    sample: np.ndarray, features: np.ndarray, voxels: Room, settings: ClusterSettings
) -> tuple[Any, int, dict[int, float]]:
    """A model fitted on `sample`, its number of clusters, and the score of each number tried."""
    name = voxels.name or "the scan"
    if count := settings.clusters:
        if count > len(sample):
            raise InputError(f"{name} has too few points for {count} clusters")
        return _fit(sample, count, settings), count, {}
    labelled = np.flatnonzero(voxels.labels >= 0)
    class_count = len(np.unique(voxels.labels[labelled]))
    labelled = np.random.default_rng(settings.seed).permutation(labelled)[: settings.sample]
    models: dict[int, Any] = {}
    scores: dict[int, float] = {}

    def best_of(*counts: int) -> int:
        for count in sorted({min(c, len(sample) - 1) for c in counts} - set(models)):
            model = models[count] = _fit(sample, count, settings)
            if settings.criterion == "homogeneity":
                clusters = model.predict(features[labelled])
                scores[count] = homogeneity_score(voxels.labels[labelled], clusters)
            else:
                silhouette, _ = separation_of(sample, model.predict(sample))
                scores[count] = float(np.nan_to_num(silhouette, nan=-1.0))
        return max(scores, key=scores.__getitem__)

    if settings.criterion == "silhouette":
        coarse = best_of(*COARSE_COUNTS)
        count = best_of(*range(max(2, coarse - _FINE_REACH), coarse + _FINE_REACH + 1))
    elif class_count:
        count = best_of(*range(class_count, 2 * class_count + 1))
    else:
        raise InputError(f"{name} has no labels, which homogeneity needs")
    return models[count], count, scores


def _fit(sample: np.ndarray, count: int, settings: ClusterSettings) -> Any:
    if settings.algorithm == "kmeans":
        model = KMeans(count, n_init=1, random_state=settings.seed)
    else:
        model = GaussianMixture(count, tol=0.01, reg_covar=1e-5, random_state=settings.seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # The criterion scores each fit.
        return model.fit(sample)
