"""Clustering one room without labels: K-means or a Gaussian mixture on per-point features."""

import warnings
from collections.abc import Iterable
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
    sweep = _Sweep(features[rows], voxels, features, settings)
    count = sweep.choose()
    batches = np.array_split(features, 1 + len(features) // _BATCH_ROWS)
    clusters = np.concatenate([sweep.models[count].predict(batch) for batch in batches])
    separation = separation_of(features[rows], clusters[rows])
    result = Clustering(look_up(clusters, of_point), count, sweep.scores, *separation)
    return split_clusters(room, result, settings) if settings.split else result


def split_clusters(room: Room, clustering: Clustering, settings: ClusterSettings) -> Clustering:
    """Each cluster cut into its parts that are connected by steps of `settings.split` or less."""
    voxels, of_point = thin(Room(room.xyz, clustering.clusters), settings.voxel_size)
    parts = connected_parts(voxels.xyz, voxels.labels, settings.split)
    split = measured(room, look_up(parts, of_point), settings)
    return replace(split, count=clustering.count, sweep=clustering.sweep)


def measured(room: Room, clusters: np.ndarray, settings: ClusterSettings) -> Clustering:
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


class _Sweep:
    """Fits a model for each number of clusters that the criterion asks to see."""

    def __init__(
        self, sample: np.ndarray, voxels: Room, features: np.ndarray, settings: ClusterSettings
    ) -> None:
        self._sample, self._settings, self._name = sample, settings, voxels.name or "the scan"
        labelled = np.flatnonzero(voxels.labels >= 0)
        self._class_count = len(np.unique(voxels.labels[labelled]))
        labelled = np.random.default_rng(settings.seed).permutation(labelled)[: settings.sample]
        self._judged, self._labels = features[labelled], voxels.labels[labelled]
        self.models: dict[int, Any] = {}
        self.scores: dict[int, float] = {}

    def choose(self) -> int:
        if count := self._settings.clusters:
            if count > len(self._sample):
                raise InputError(f"{self._name} has too few points for {count} clusters")
            self.models[count] = self._fit(count)
            return count
        if self._settings.criterion == "silhouette":
            best = self._best(COARSE_COUNTS)
            return self._best(range(max(2, best - _FINE_REACH), best + _FINE_REACH + 1))
        if not self._class_count:
            raise InputError(f"{self._name} has no labels, which homogeneity needs")
        return self._best(range(self._class_count, 2 * self._class_count + 1))

    def _best(self, counts: Iterable[int]) -> int:
        for count in sorted({min(c, len(self._sample) - 1) for c in counts} - set(self.models)):
            self.models[count] = self._fit(count)
            self.scores[count] = self._score(self.models[count])
        return max(self.scores, key=self.scores.__getitem__)

    def _fit(self, count: int) -> Any:
        seed = self._settings.seed
        if self._settings.algorithm == "kmeans":
            model = KMeans(count, n_init=1, random_state=seed)
        else:
            model = GaussianMixture(count, tol=0.01, reg_covar=1e-5, random_state=seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # The criterion judges each fit.
            return model.fit(self._sample)

    def _score(self, model: Any) -> float:
        if self._settings.criterion == "homogeneity":
            return homogeneity_score(self._labels, model.predict(self._judged))
        silhouette, _ = separation_of(self._sample, model.predict(self._sample))
        return float(np.nan_to_num(silhouette, nan=-1.0))
