import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from fspc_ros.semantics.methods.forest import Forest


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
