"""Suggestions and adaptation."""

import numpy as np
import pytest

from fspc_ros.errors import InputError
from fspc_ros.fewshot.active import transport
from fspc_ros.fewshot.active.adaptation import by_exact_transport, by_nearest, svm_certainty
from fspc_ros.fewshot.active.strategies import choose
from fspc_ros.fewshot.support import Support


def test_entropy_and_breaking_ties_follow_their_definitions():
    probabilities = np.array([[0.9, 0.05, 0.05], [0.5, 0.5, 0], [0.4, 0.3, 0.3]])
    rng = np.random.default_rng(0)
    assert choose("entropy", probabilities, np.eye(3), 2, rng).tolist() == [2, 1]
    assert choose("breaking-ties", probabilities, np.eye(3), 9, rng).tolist() == [1, 2, 0]
    with pytest.raises(InputError, match="strategy 'best'"):
        choose("best", probabilities, np.eye(3), 1, rng)


def test_unnamed_clusters_come_before_another_chair_and_each_comes_once(classifier, world):
    made_up = world()
    fitted = classifier().fit_features(*made_up.draw([3, 3]))
    pool, labels = made_up.draw([80, 20, 8, 8, 8])
    assert sorted(labels[fitted.suggest_features(pool, 3)]) == ["class 2", "class 3", "class 4"]


def test_with_nothing_taught_each_kind_is_asked_about(classifier, world):
    pool, labels = world().draw([30, 10, 10, 10])
    assert len(set(labels[classifier().suggest_features(pool, 4)])) == 4


@pytest.mark.parametrize("taught", [0, 1, 2])
@pytest.mark.parametrize("size", [0, 1, 2, 7])
def test_suggestions_are_distinct_and_never_shapeless(classifier, block, taught, size):
    cloud = block(1, 2, 3)
    fitted = classifier().fit([cloud, block(1, 1, 1)][:taught], ["a", "b"][:taught])
    assert sorted(fitted.suggest([[], *[cloud] * size], 99)) == list(range(1, size + 1))
    assert len(fitted.suggest([cloud] * size, 0)) == 0


def gain(classifier, world, shift, counts):
    """Points of accuracy that adapting to `counts` objects gains, in a domain shifted so far."""
    gains = []
    for seed in range(5):
        made_up = world(seed, spread=0.7)
        fitted = classifier(0.7, reject_unknown=False).fit_features(*made_up.draw([5] * 5))
        made_up.centres += shift * made_up.rng.normal(size=made_up.centres.shape)
        features, labels = made_up.draw([60] * 5)
        before = fitted.assign(features).labels
        after = fitted.adapt_features(made_up.draw(counts)[0]).assign(features).labels
        np.testing.assert_array_equal(fitted.undo_adaptation().assign(features).labels, before)
        gains.append(np.mean(after == labels) - np.mean(before == labels))
    return 100 * np.mean(gains)


def test_adapting_helps_with_unequal_shares_and_an_untaught_class(classifier, world):
    assert gain(classifier, world, 1.5, [60, 25, 15, 10, 10, 10]) > 2


@pytest.mark.parametrize(("shift", "counts"), [(0, [20] * 5), (0, [60]), (1.0, [60]), (0, [1])])
def test_adapting_to_the_same_domain_or_to_one_class_costs_little(classifier, world, shift, counts):
    assert gain(classifier, world, shift, counts) > -1


def test_exact_transport_undoes_a_shift_that_misleads_nearest_neighbours(monkeypatch):
    import ot

    shapes, solve = [], ot.emd
    monkeypatch.setattr(transport, "MAX_SIDE", 100)
    monkeypatch.setattr(ot, "emd", lambda *a, **k: shapes.append(a[2].shape) or solve(*a, **k))
    rng, classes = np.random.default_rng(0), np.arange(450) % 3
    source, target = rng.normal(0, 0.15, (2, 450, 2)) + np.outer(classes, [1, 0])
    support, target = Support.of(source[:300], classes[:300], 3), target + np.array([0.8, 2])
    rows, carried = by_exact_transport(support, target, rng)
    assert np.mean(carried == classes[rows]) > 0.85
    assert np.max(shapes) == 100
    rows, carried = by_nearest(support, target)
    assert np.mean(carried == classes[rows]) < 0.7


def test_certainty_is_the_signed_distance_to_the_hyperplane():
    xs = np.array([-3, -1, 1, 3] * 50 + [2], np.float32)
    classes = np.array([0, 0, 2, 2] * 50 + [0])
    certainty = svm_certainty(Support.of(xs[:, None], classes, 3))
    np.testing.assert_allclose(certainty[-5:], [3, 1, 1, 3, -2], atol=0.1)
