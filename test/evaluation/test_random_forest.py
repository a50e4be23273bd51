import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from fspc_ros.evaluation.random_forest import TREES, grow_forest
from fspc_ros.fewshot.support import Support


@pytest.mark.parametrize("seed", range(3))
def test_it_is_as_accurate_as_scikit_learns(seed):
    features, classes = make_classification(
        3000, 10, n_informative=5, n_classes=4, random_state=seed
    )
    taught = Support.of(features[:600], classes[:600], 5)
    ours = grow_forest(taught, np.random.default_rng(seed)).probabilities(features[600:])
    theirs = RandomForestClassifier(TREES, random_state=seed).fit(taught.features, taught.classes)
    accuracy = np.mean(ours.argmax(axis=1) == classes[600:])
    assert accuracy == pytest.approx(theirs.score(features[600:], classes[600:]), abs=0.025)
    np.testing.assert_allclose(ours.sum(axis=1), 1, atol=0.01)


def test_samples_that_no_feature_parts_share_a_leaf():
    support = Support.of(np.ones((400, 3)), np.repeat([0, 1], [300, 100]), 2)
    shares = grow_forest(support, np.random.default_rng(0)).probabilities(np.zeros((1, 3)))
    np.testing.assert_allclose(shares, [[0.75, 0.25]], atol=0.02)
