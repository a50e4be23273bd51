from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

from fspc_ros.errors import FspcError
from fspc_ros.fewshot import bank as bank_module
from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.bank.file import writing
from fspc_ros.fewshot.embedding.layout import Layout
from fspc_ros.fewshot.labels import UNKNOWN, Kind
from fspc_ros.fewshot.teacher import Teacher

BOX, POLE = (1, 1, 1), (0.1, 0.1, 2)


@pytest.fixture
def teacher(bank, classifier):
    return Teacher(bank, classifier())


def test_every_change_is_known_at_once_and_after_a_restart(teacher, classifier, block):
    def names(of=teacher):
        return of.classifier.predict([block(*BOX), block(*POLE)]).tolist()

    teacher.add("box", [block(*BOX)])
    assert names() == ["box", UNKNOWN]
    ids = teacher.add("pole", [block(*POLE)])
    teacher.rename("box", "crate")
    assert names() == ["crate", "pole"]
    teacher.remove(ids=ids)
    assert names() == ["crate", UNKNOWN]
    assert teacher.undo() == "undid removing 1 by id"
    assert names(Teacher(Bank(teacher.bank.path), classifier())) == ["crate", "pole"]


def test_the_latest_word_on_an_object_stands(teacher, block):
    cloud = block(*BOX)
    teacher.add("box", [block(*BOX), cloud])
    teacher.reject("box", [cloud])
    assert teacher.classifier.predict([cloud]).tolist() == [UNKNOWN]
    teacher.add("box", [cloud])
    assert teacher.classifier.predict([cloud]).tolist() == ["box"]
    with pytest.raises(FspcError, match="no label 'mug'"):
        teacher.reject("mug", [cloud])


def test_features_are_cached_until_the_encoder_changes(bank, classifier, encoder, block):
    bank.add("box", [block(*BOX) for _ in range(40)])
    first, same, better = encoder("v1"), encoder("v1"), encoder("version 2")
    for each in (first, same, better):
        teacher = Teacher(bank, classifier(encoder=each))
        assert teacher.classifier.predict([block(*BOX)]).tolist() == ["box"]
    # Each also encodes the query, and the variants, which are not stored.
    assert first.encoded - 40 == same.encoded == better.encoded - 40


@pytest.mark.parametrize("file_time", [0, 60])
def test_refresh_learns_what_another_program_taught(teacher, block, monkeypatch, file_time):
    monkeypatch.setattr(bank_module, "_COARSEST_FILE_TIME", file_time)
    teacher.add("box", [block(*BOX)])
    assert not teacher.refresh()
    Bank(teacher.bank.path).add("pole", [block(*POLE) for _ in range(9)])
    assert [teacher.refresh(), teacher.refresh()] == [True, False]
    assert teacher.classifier.classes.tolist() == ["box", "pole"]


def test_refresh_does_not_wait_for_a_writer(teacher, block):
    Bank(teacher.bank.path).add("box", [block(*BOX)])
    with writing(teacher.bank.path) as database:
        database.execute("COMMIT")
        database.execute("BEGIN EXCLUSIVE")
        assert not teacher.refresh()
    assert teacher.refresh()


def test_a_refusal_leaves_the_classifier_serving(teacher, block):
    teacher.add("box", [block(*BOX)])
    teacher.bank.path.write_text("not a bank any more")
    with pytest.raises(FspcError, match="not an fspc bank"):
        teacher.add("pole", [block(*POLE)])
    assert teacher.classifier.predict([block(*BOX)]).tolist() == ["box"]


def test_adaptation_is_marked_replaces_the_last_and_is_undone(teacher, block):
    with pytest.raises(FspcError, match="teach some objects first"):
        teacher.adapt([block(*BOX)])
    teacher.add("box", [block(*BOX)])
    teacher.add("pole", [block(*POLE)])
    taught = teacher.bank.exemplars()
    for count in (10, 5):
        gained = teacher.adapt([np.empty((0, 3))] + [block(*size) for size in (BOX, POLE) * count])
        assert gained == teacher.bank.counts(Kind.MODEL_LABELLED)
        assert gained == {"box": 0.6 * count, "pole": 0.6 * count}
        assert teacher.bank.exemplars()[:2] == taught
    teacher.undo()
    teacher.undo()
    assert teacher.bank.exemplars() == taught


def test_spellings_are_one_class_to_fit_and_to_reject(teacher, classifier, block):
    fitted = classifier().fit(
        [block(*BOX) for _ in range(3)], ["Big box", "big\u00a0box", "BIG  BOX"]
    )
    assert fitted.classes.tolist() == ["Big box"]
    teacher.add("Big box", [block(*BOX)])
    teacher.reject("big\u00a0BOX", [block(*POLE)])
    assert teacher.bank.counts(Kind.REJECTED) == {"Big box": 1}


def test_a_slow_refit_does_not_overwrite_a_later_one(classifier, block, monkeypatch):
    known = classifier().fit([block(*BOX), block(*POLE)], ["box", "pole"])
    begun, overtaken, fit = Event(), Event(), Layout.of

    def slow_at_first(*arguments):
        if not begun.is_set():
            begun.set()
            overtaken.wait(60)
        return fit(*arguments)

    monkeypatch.setattr(Layout, "of", slow_at_first)
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(known._refit_in_background)
        begun.wait(60)
        known.observe([block(*BOX) for _ in range(20)])
        overtaken.set()
        slow.result()
    assert len(known._fitted.layout.points) == 22
