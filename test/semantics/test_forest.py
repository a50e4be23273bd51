import sys
import warnings

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from fspc_ros.semantics.methods.forest import Forest, fit_in_threads


@pytest.mark.parametrize("kind", [RandomForestClassifier, ExtraTreesClassifier])
def test_votes_equal_those_of_scikit_learn(kind):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(3000, 6)).round(1).astype(np.float32)
    labels = 2 * (features[:, 0] + rng.normal(size=3000) > 0) + (features[:, 1] > 1) * 3
    fitted = kind(8, min_samples_leaf=3, random_state=0).fit(features[:500], labels[:500])
    votes = Forest.of(fitted, 7).probabilities(features)
    np.testing.assert_allclose(
        votes[:, fitted.classes_], fitted.predict_proba(features), atol=0.002
    )
    assert not votes[:, [1, 4, 6]].any()


def test_fitting_in_threads_keeps_the_warning_filters_and_warns_of_nothing(monkeypatch, recwarn):
    monkeypatch.setattr("numba.get_num_threads", lambda: 4)
    features, labels = np.random.default_rng(0).random((60, 4)), np.arange(60) % 3
    filters, interval = list(warnings.filters), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)  # Makes a race likely.
    try:
        for _ in range(5):
            fit_in_threads(RandomForestClassifier(50), features, labels, np.ones(60))
    finally:
        sys.setswitchinterval(interval)
    assert warnings.filters == filters
    assert not recwarn
