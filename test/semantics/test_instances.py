import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

from fspc_ros.semantics.instances import connected_parts, instances_of


@pytest.mark.parametrize("seed", range(6))
def test_parts_are_those_of_dbscan_within_each_label(seed):
    rng = np.random.default_rng(seed)
    xyz, labels = rng.uniform(-1, 1, (1500, 3)).astype(np.float32), rng.integers(-1, 3, 1500)
    gap, known = rng.uniform(0.1, 0.3), labels >= 0
    expected = DBSCAN(eps=gap, min_samples=1).fit_predict(np.c_[xyz, labels][known])
    parts = connected_parts(xyz, labels, gap)
    assert adjusted_rand_score(expected, parts[known]) == 1
    assert (parts[~known] == -1).all()


def test_objects_stay_whole_across_gaps_and_apart_where_they_touch():
    xyz = np.float32([0, 5, 5.01, 8, 8.01, 8.2]).repeat(20)[:, None] * np.float32([1, 0, 0])
    labels, objects = np.int32([[2, 2, 2, 0, 0, 0], [0, 0, 1, -1, -1, -1]]).repeat(20, axis=1)
    assert instances_of(xyz, labels, objects, 0.1)[::20].tolist() == [0, 0, 1, 2, 2, 3]


def test_a_fragment_joins_a_near_instance_of_its_own_class():
    xyz = np.float32([*np.linspace(0, 1, 50), 1.3, -0.3, 4])[:, None] * np.float32([1, 0, 0])
    labels = np.int32([7] * 50 + [7, 8, 7])
    assert instances_of(xyz, labels, np.full(53, -1), 0.1).tolist() == [0] * 51 + [1, 2]
