"""Frames, while other programs change, hold, move and replace the bank."""

import os
import sqlite3
import threading
from contextlib import closing
from time import monotonic

import numpy as np
import pytest

from fspc_ros.errors import FspcError
from fspc_ros.fewshot.bank import Bank
from fspc_ros.mapping.perception import Perception


@pytest.fixture
def taught(stage):
    stage.show(5)
    stage.perception.teach_object("crate", stage.object("left").id)
    return stage


def show_until(stage, condition):
    deadline = monotonic() + 60
    while not condition(view := stage.show()):
        assert monotonic() < deadline
    return view


def test_frames_learn_of_other_programs_lessons_without_touching_the_bank(taught, monkeypatch):
    perception, bank = taught.perception, taught.perception.teacher.bank
    Bank(bank.path).add("post", perception.views(taught.object("post").id))
    perception.teacher.rename("crate", "bin")
    Bank(bank.path).rename("post", "pole")
    threads, connect = set(), sqlite3.connect

    def watched(*arguments, **options):
        threads.add(threading.current_thread())
        return connect(*arguments, **options)

    monkeypatch.setattr(sqlite3, "connect", watched)
    Bank(bank.path).add("mug", [np.eye(4, 3)])
    threads.clear()
    show_until(taught, lambda _: len(perception.teacher.exemplars()) == 3)
    assert (taught.object("left").label, taught.object("post").label) == ("bin", "pole")
    assert threads and threading.current_thread() not in threads


def test_frames_go_on_while_the_bank_is_held_right_after_a_change(taught):
    teacher = taught.perception.teacher
    teacher.rename("crate", "bin")
    with closing(sqlite3.connect(teacher.bank.path)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        taught.show()
        assert taught.object("left").label == "bin"
    assert not taught.perception.bank_fault


def test_frames_go_on_while_an_import_is_encoded(taught, monkeypatch):
    teacher = taught.perception.teacher
    begun, shown, clouds = threading.Event(), threading.Event(), teacher.bank.clouds

    def slowly(checksums):
        begun.set()
        assert shown.wait(60)
        return clouds(checksums)

    monkeypatch.setattr(teacher.bank, "clouds", slowly)
    Bank(teacher.bank.path).add("post", taught.perception.views(taught.object("post").id))
    show_until(taught, lambda _: begun.is_set())
    assert len(taught.show(2).visible) == 3
    assert teacher.classifier.classes.tolist() == ["crate"]
    shown.set()
    show_until(taught, lambda _: taught.object("post").label == "post")


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (lambda path: path.rename(path.with_name("away.db")), "moved"),
        (lambda path: path.unlink(), "deleted"),
        (lambda path: os.truncate(path, 0), "emptied"),
        (lambda path: path.write_bytes(b"not a bank" * 500), "not an fspc bank"),
    ],
)
def test_labels_hold_while_the_bank_is_gone_and_no_new_one_is_begun(taught, mishap, cause):
    perception, path = taught.perception, taught.perception.teacher.bank.path
    whole, post = path.read_bytes(), taught.object("post").id
    mishap(path)
    show_until(taught, lambda _: cause in perception.bank_fault)
    with pytest.raises(FspcError, match=cause):
        perception.teach_object("post", post)
    assert path.name in perception.bank_fault
    assert taught.object("left").label == taught.object("right").label == "crate"
    path.write_bytes(whole)
    show_until(taught, lambda _: not perception.bank_fault)
    perception.teach_object("post", post)
    assert perception.teacher.bank.counts() == {"crate": 1, "post": 1}


def test_a_replaced_bank_is_announced_and_its_ids_are_not_taken_for_the_old(taught, tmp_path):
    perception, other = taught.perception, Bank(tmp_path / "other.db")
    assert other.add("post", perception.views(taught.object("post").id)) == [1]
    other.path.replace(perception.teacher.bank.path)
    show_until(taught, lambda view: "replaced by another" in view.notice)
    assert not taught.show().notice
    assert (taught.object("post").label, taught.object("left").taught) == ("post", False)
    perception.teach_object("crate", taught.object("left").id)
    assert perception.teacher.bank.counts() == {"crate": 1, "post": 1}


def test_the_loop_starts_from_a_path_and_leaves_no_thread_behind(tmp_path):
    before = set(threading.enumerate())
    with Perception(str(tmp_path / "bank.db")) as perception:
        perception.teach_cloud("mug", np.random.default_rng(0).uniform(0, 0.1, (200, 3)))
        assert perception.view().objects == []
    assert set(threading.enumerate()) <= before
    assert Bank(tmp_path / "bank.db").counts() == {"mug": 1}
