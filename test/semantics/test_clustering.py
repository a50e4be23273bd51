import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from fspc_ros.config.semantics import ClusterSettings
from fspc_ros.errors import InputError
from fspc_ros.semantics.clustering import cluster_labels, cluster_room
from fspc_ros.semantics.room import checked_room


def blobs(count, size=40):
    """Tight heaps of points on a grid, each with a label of its own."""
    labels = np.repeat(np.arange(count), size)
    centres = 5.0 * np.c_[labels % 3, labels // 3 % 3, labels // 9]
    return centres + np.random.default_rng(0).normal(0, 0.15, centres.shape), labels


@pytest.mark.parametrize(("algorithm", "space"), [("kmeans", "raw"), ("gmm", "normalised")])
def test_the_fine_sweep_finds_a_count_that_the_coarse_one_skips(algorithm, space):
    xyz, labels = blobs(13)
    settings = ClusterSettings(algorithm=algorithm, space=space, geometry=False)
    clustering = cluster_room(checked_room(xyz), settings)
    assert clustering.count == 13
    assert adjusted_rand_score(labels, clustering.clusters) == 1
    assert clustering.silhouette > 0.8 > 0.2 > clustering.davies_bouldin


def test_homogeneity_tries_one_to_two_times_the_classes():
    settings = ClusterSettings(criterion="homogeneity", space="pca")
    assert sorted(cluster_room(checked_room(*blobs(3)), settings).sweep) == [3, 4, 5, 6]
    with pytest.raises(InputError, match="no labels"):
        cluster_room(checked_room(blobs(3)[0]), settings)


def test_normals_tell_two_crossing_walls_apart():
    xyz, wall = np.random.default_rng(0).uniform(-1, 1, (3000, 3)), np.arange(3000) % 2
    xyz[np.arange(3000), wall] = 0
    plain, shaped = (
        cluster_room(checked_room(xyz), ClusterSettings(algorithm="kmeans", clusters=2, geometry=g))
        for g in (False, True)
    )
    assert adjusted_rand_score(wall, shaped.clusters) > 0.7
    assert adjusted_rand_score(wall, plain.clusters) < 0.4


def test_the_split_parts_a_cluster_and_skips_missing_points():
    xyz, labels = blobs(4)
    xyz[0] = np.nan
    clusters = cluster_room(checked_room(xyz), ClusterSettings(clusters=1, split=1.0)).clusters
    assert clusters[0] == -1
    assert adjusted_rand_score(labels[1:], clusters[1:]) == 1


def test_a_cluster_takes_its_commonest_class():
    xyz, labels = blobs(3)
    noisy = np.where(np.arange(120) % 5, labels * 10, 99)
    noisy[labels == 2] = -1
    settings = ClusterSettings(clusters=3, space="raw", geometry=False)
    named = cluster_labels(checked_room(xyz, noisy), settings)
    assert named.tolist() == [0] * 40 + [10] * 40 + [-1] * 40
