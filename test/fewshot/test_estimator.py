import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV

from fspc_ros import FewShotClassifier, InputError

SIZES = [(1, 1, 1), (0.1, 0.1, 2), (2, 1, 0.1)]


@pytest.fixture
def data(block):
    return [block(*size) for size in SIZES * 4], np.tile([10, 2, 7], 4)


def test_integer_labels_suit_scikit_learns_metrics(data):
    fitted = FewShotClassifier(reject_unknown=False).fit(*data)
    clouds, labels = data
    assert is_classifier(fitted) and fitted.classes_.tolist() == [2, 7, 10]
    assert accuracy_score(labels, fitted.predict(clouds)) == fitted.score(*data) == 1
    probabilities = fitted.predict_proba(clouds)
    assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert_array_equal(fitted.classes_[probabilities.argmax(axis=1)], labels)


def test_a_grid_search_runs(data):
    search = GridSearchCV(
        FewShotClassifier(reject_unknown=False), {"use_size": [True, False]}, cv=2
    )
    assert search.fit(*data).best_score_ == 1


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_answers_alike_and_learns_by_itself(data, block, twin_of):
    fitted = FewShotClassifier().fit(*data).observe([block(*size) for size in SIZES * 8])
    twin, queries = twin_of(fitted), [block(1, 0.7, 0.5), block(0.2, 0.1, 1)]
    assert_array_equal(twin.predict_proba(queries), fitted.predict_proba(queries))
    twin.fit(queries, ["a", "b"])
    assert fitted.classes_.tolist() == [2, 7, 10]


def test_a_clone_has_the_settings_and_no_exemplars(data):
    fitted = FewShotClassifier(method="nearest").fit(*data)
    assert clone(fitted).get_params() == fitted.get_params() and not len(clone(fitted).classes_)
    assert fitted.set_params(reject_unknown=False).score(*data) == 1
    with pytest.raises(InputError, match="no parameter depth"):
        fitted.set_params(depth=3)


def test_a_call_and_its_twin_on_features_behave_alike(data, block):
    seen = [block(*size) for size in SIZES * 8]
    one, other = FewShotClassifier().fit(*data), FewShotClassifier().fit(*data)
    one.observe(seen)
    assert other.observe_features(other.describe(seen)) is other
    assert_array_equal(one.predict_proba(seen), other.predict_proba_features(other.describe(seen)))
    with pytest.raises(InputError, match="no shape"):
        other.fit_features(other.describe([[]]), ["nothing"])
