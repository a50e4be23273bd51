import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from fspc_ros.config.classifier import ClassifierSettings, StudySettings
from fspc_ros.errors import InputError
from fspc_ros.evaluation.confusion import Confusion
from fspc_ros.evaluation.objects import splits
from fspc_ros.evaluation.objects.study import Study, Variant
from fspc_ros.fewshot.classifier import FewShotClassifier
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.objects import view_object


def study_of(kinds, sensor):
    rng, labels = np.random.default_rng(0), list(kinds) * 20
    clouds = [view_object(Catalogue().draw(kind, rng), rng, sensor) for kind in labels]
    return Study(
        clouds, labels, splits.even_counts(labels, 3, 100), ClassifierSettings(), repeats=2
    )


@pytest.fixture(scope="module")
def study():
    """Classes that are easily confused, so that methods differ."""
    return study_of(("cabinet", "dresser", "night_stand", "washer"), "depth")


@pytest.mark.parametrize("seed", range(5))
def test_confusion_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, predicted = rng.choice(["a", "b", "c"], 40), rng.choice(["b", "c", "unknown"], 40)
    confusion = Confusion.of(truth, predicted)
    *shares, support = precision_recall_fscore_support(truth, predicted, zero_division=0)
    np.testing.assert_allclose(
        [confusion.precision, confusion.recall, confusion.f1], 100 * np.array(shares)
    )
    np.testing.assert_array_equal(confusion.support, support)
    assert confusion.accuracy == pytest.approx(100 * np.mean(truth == predicted))
    assert confusion.mean(confusion.recall) == pytest.approx(100 * shares[1][:3].mean())


def test_small_classes_keep_objects_to_ask_about():
    labels = ["lone"] + ["pair"] * 2 + ["few"] * 7 + ["many"] * 50
    assert splits.even_counts(labels, 5, 20) == {"few": (3, 4), "many": (5, 20), "pair": (1, 1)}
    with pytest.raises(InputError, match="two classes"):
        splits.even_counts(labels[:3], 5, 20)


def test_published_counts_shrink_to_the_objects_that_exist():
    assert splits.published_counts(["bed"] * 99 + ["cup"] * 99) == {"cup": (10, 89), "bed": (5, 56)}
    with pytest.raises(InputError, match="labels 10 of class cup, which has only 4"):
        splits.published_counts(["bed"] * 99 + ["cup"] * 4)


def test_no_object_is_both_labelled_and_asked_about(study):
    reference = splits.supervised_split(study.labels, study.counts, np.random.default_rng(0))
    for taught, asked in (
        study.split(Variant(), 0),
        study.split(Variant(labelled=2), 1),
        reference,
    ):
        assert not set(taught) & set(asked)
        assert set(study.labels[taught]) == set(study.labels[asked]) == set(study.counts)
    assert tuple(map(len, reference)) == (68, 12)


def test_more_labels_add_to_the_fewer_and_leave_the_queries_alone(study):
    (one, asked), (five, asked_again) = (study.split(Variant(labelled=n), 0) for n in (1, 5))
    assert (len(one), len(five)) == (4, 20)
    assert set(one) < set(five)
    np.testing.assert_array_equal(asked, asked_again)


@pytest.mark.parametrize(
    "variant", [Variant("auto"), Variant("paper"), Variant("paper", "pca", "kmeans", neighbours=1)]
)
def test_the_study_measures_what_the_classifier_answers(study, variant):
    choices = StudySettings(
        reducer=variant.reducer, clusterer=variant.clusterer, neighbours=variant.neighbours
    )
    classifier = FewShotClassifier(method=variant.method, reject_unknown=False, study=choices)
    taught, asked = study.split(variant, 1)
    features = study.features(variant.points)
    answers = classifier.fit_features(features[taught], study.labels[taught]).predict_features(
        features[asked]
    )
    np.testing.assert_array_equal(study.run(variant).predicted[1], answers)


def test_the_supervised_reference_learns():
    outcome, labelled = study_of(("ball", "plate"), "complete").run_supervised(steps=8)
    assert labelled == 34
    assert outcome.confusion.accuracy == 100
