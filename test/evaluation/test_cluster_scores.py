import numpy as np
import pytest

from fspc_ros.evaluation.points.clusters import agreement


def test_purities_look_from_opposite_sides():
    truth = np.array([0, 0, 0, 0, 1, 1, -1])
    finer = agreement(truth, np.array([0, 0, 1, 1, 2, 2, 2]))
    assert [finer["homogeneity"], finer["cluster purity"]] == pytest.approx([100, 100])
    assert finer["label purity"] == pytest.approx(100 * 4 / 6)
    assert finer["FMI"] == pytest.approx(100 * 3 / np.sqrt(3 * 7))
    single = agreement(truth, np.zeros(7, int))
    assert single["label purity"] == 100
    assert single["ARI"] == single["AMI"] == 0
