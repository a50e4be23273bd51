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
    xyz = np.float32([0, 5, 5.01, 8, 8.01, 9])[:, None] * np.float32([1, 0, 0])
    labels, objects = np.int32([2, 2, 2, 0, 0, 0]), np.int32([0, 0, 1, -1, -1, -1])
    assert instances_of(xyz, labels, objects, 0.1).tolist() == [0, 0, 1, 2, 2, 3]
