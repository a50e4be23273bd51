"""A bank of format 1, as the released code wrote it."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.labels import Kind
from fspc_ros.fewshot.teacher import Teacher

RELEASED = Path(__file__).parents[1] / "released" / "bank_1.db"
LABELS = [*["carte"] * 2, *["Chair"] * 3, *["dining table"] * 2, "Chair", "unknown (taught)"]
NOBODY = 65534


@pytest.fixture
def old(tmp_path):
    return Bank(shutil.copy(RELEASED, tmp_path))


def assert_whole(bank):
    query = (
        "SELECT id, kind, time, source, points FROM exemplars JOIN clouds ON checksum = cloud "
        "WHERE label NOT NULL ORDER BY id"
    )
    with closing(sqlite3.connect(f"{RELEASED.as_uri()}?immutable=1", uri=True)) as database:
        stored = database.execute(query).fetchall()
    found = bank.exemplars()
    assert [each.label for each in found] == LABELS
    assert [(e.id, e.kind, e.time, e.source, bank.points(e.id).tobytes()) for e in found] == stored


def test_reading_joins_spellings_and_leaves_the_file_as_it_is(old, classifier, tmp_path):
    assert_whole(old)
    assert Teacher(old, classifier()).classifier.classes.tolist() == sorted(set(LABELS))
    old.export(tmp_path / "copy.db")
    assert_whole(Bank(tmp_path / "copy.db"))
    assert old.path.read_bytes() == RELEASED.read_bytes()


def test_it_opens_where_nothing_can_be_written():
    with TemporaryDirectory() as folder:  # pytest's own is closed to other users
        path, user = Path(shutil.copy(RELEASED, folder)), os.geteuid()
        path.chmod(0o444)
        path.parent.chmod(0o555)
        os.seteuid(user or NOBODY)  # permissions do not bind root
        try:
            assert [each.label for each in Bank(path).exemplars()] == LABELS
        finally:
            os.seteuid(user)


def test_the_first_change_upgrades_it_with_its_history(old):
    number = old.contents().bank
    assert old.undo() == "undid removing 'CHAIR'"
    assert old.counts()["Chair"] == 4
    old.redo()
    assert_whole(old)
    assert old.contents().bank == number
    with closing(sqlite3.connect(old.path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)


def test_its_views_of_one_object_are_corrected_together(old):
    old.add("crate", [old.points(2)])
    old.add("stool", [old.points(5)])
    assert [each.label for each in old.exemplars()[:5]] == [
        "crate",
        "crate",
        "Chair",
        "Chair",
        "stool",
    ]


def test_it_is_imported_in_the_spelling_at_hand(old, bank):
    bank.add("chair", [np.random.default_rng(9).random((9, 3))])
    assert bank.merge(old.path) == 8  # one cloud was taught as both "Chair" and "chair"
    assert bank.counts() == {"carte": 2, "chair": 3, "dining table": 2, "unknown (taught)": 1}
    assert bank.counts(Kind.REJECTED) == {"chair": 1}
