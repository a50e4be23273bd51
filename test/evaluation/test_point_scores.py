import numpy as np
import pytest
from sklearn.metrics import jaccard_score

from fspc_ros.evaluation.confusion import Confusion
from fspc_ros.evaluation.points.labelling import (
    confusion_by_name,
    split_by_room,
    with_sparse_labels,
)
from fspc_ros.semantics.dataset import Dataset
from fspc_ros.semantics.labeller import Parsed
from fspc_ros.semantics.room import checked_room

ROOMS = Dataset([checked_room(np.zeros((9, 3)), np.full(9, n)) for n in range(7)], {})


def test_iou_is_the_jaccard_index():
    truth, given = np.random.default_rng(0).integers(4, size=(2, 200))
    expected = 100 * jaccard_score(truth, given, average=None)
    assert Confusion.of(truth, given).iou == pytest.approx(expected)


def test_no_room_is_on_both_sides():
    sides = [[room.labels[0] for room in side.rooms] for side in split_by_room(ROOMS)]
    assert sides == [[1, 2, 4, 5], [0, 3, 6]]


def test_sparse_labels_are_counted_by_room():
    assert [(room.labels >= 0).sum() for room in with_sparse_labels(ROOMS, 2, 0).rooms] == [2] * 7


def test_classes_are_compared_by_name_and_not_by_number():
    parsed = Parsed(np.array([1, 2, 2]), np.arange(3), np.ones(3), {1: "floor", 2: "wall"})
    confusion = confusion_by_name(np.array([2, 1, 0]), {0: "sofa", 1: "wall", 2: "floor"}, parsed)
    assert dict(zip(confusion.classes, confusion.recall, strict=True)) == {
        "floor": 100,
        "wall": 100,
        "sofa": 0,
    }
    assert confusion_by_name(np.array([1, 1, 2]), {1: "1", 2: "2"}, parsed) is None
