"""Putting a lesson right: in a later run, and by undo and redo."""

import shutil
from pathlib import Path

import pytest

from fspc_ros.errors import FspcError

RELEASED = Path(__file__).parents[1] / "released"
AWAY = (-2.5, 0, 0.3)


def ids(stage):
    return [found.id for found in stage.perception.view().objects]


@pytest.mark.parametrize("taught", ["before saving", "after saving", "after loading"])
def test_an_object_of_a_loaded_map_is_corrected_from_other_views(
    stage, make_stage, tmp_path, taught
):
    def next_run(frames):
        later = make_stage()
        later.things = stage.things
        later.perception.load(tmp_path / "room.map")
        # Long enough for a newer view to take each stored one's place.
        later.show(frames)
        return later

    def misname(run):
        run.perception.teach_object("carte", run.object("left").id)

    stage.show(5)
    stage.perception.teach_object("carte", stage.object("right").id)
    if taught == "before saving":
        misname(stage)
    stage.perception.save(tmp_path / "room.map")
    if taught == "after saving":
        stage.show(8)
        stage.perception.save(tmp_path / "another.map")
        misname(stage)
    elif taught == "after loading":
        misname(next_run(9))
    last = next_run(16)
    bank = last.perception.teacher.bank
    earlier = {each.id for each in bank.exemplars()}
    lesson = last.perception.teach_object("crate", last.object("left").id)
    assert earlier.isdisjoint(lesson.exemplar_ids), "the views were to differ"
    assert lesson.corrected == ["carte"]
    assert bank.counts()["carte"] == 1


def test_an_object_in_the_same_place_is_not_taken_for_the_same(stage, make_stage):
    stage.show(5)
    stage.perception.teach_object("crate", stage.object("left").id)
    later = make_stage()
    later.things = stage.things | {"left": (2.6, 0.8, 0.45, 0.5, 0.55)}
    later.show(5)
    later.perception.teach_object("bin", later.object("left").id)
    assert later.perception.teacher.bank.counts() == {"bin": 1, "crate": 1}


def test_a_released_map_and_bank_still_know_each_other(make_stage, tmp_path):
    shutil.copy(RELEASED / "bank_1.db", tmp_path)
    perception = make_stage("bank_1.db").perception
    assert perception.load(RELEASED / "map_1.map") == 2
    assert (perception.object(2).label, perception.object(2).taught) == ("carte", True)
    assert perception.teach_object("crate", 2).corrected == ["carte"]
    assert "carte" not in perception.teacher.bank.counts()


def test_forget_takes_its_turn_among_lessons_in_undo_and_redo(stage):
    stage.show(5)
    stage.show(at=AWAY)
    perception, left, post = stage.perception, stage.object("left").id, stage.object("post").id

    def state():
        objects = perception.view().objects
        return {found.id: (found.label, found.taught) for found in objects}, len(
            perception.teacher.bank
        )

    states = [state()]
    for step in (
        lambda: perception.teach_object("crate", left),
        lambda: perception.forget(left),
        lambda: perception.teach_object("post", post),
        lambda: perception.forget(post),
    ):
        step()
        states.append(state())
    steps = [
        "teaching 'crate'",
        f"forgetting object {left}",
        "teaching 'post'",
        f"forgetting object {post}",
    ]
    for _ in range(2):
        assert perception.history() == (steps[::-1], [])
        for step, before in zip(steps[::-1], states[-2::-1], strict=True):
            assert (perception.undo(), state()) == (f"undid {step}", before)
        assert perception.history() == ([], steps)
        for step, after in zip(steps, states[1:], strict=True):
            assert (perception.redo(), state()) == (f"redid {step}", after)
    perception.undo()
    perception.teach_object("pole", post)
    with pytest.raises(FspcError, match="nothing to redo"):
        perception.redo()


@pytest.mark.parametrize("tf", [True, False])
def test_undoing_forget_leaves_no_double_of_an_object_that_came_back(stage, tf):
    before = [found.id for found in stage.show(8, tf=tf).objects]
    stage.perception.teach_object("crate", before[0])
    stage.perception.forget(before[0])
    stage.show(8, tf=tf)
    stage.perception.undo()
    stage.show(8, tf=tf)
    assert ids(stage) == before
    assert stage.perception.object(before[0]).taught


def test_a_forgotten_object_comes_back_where_a_jump_has_moved_the_map(stage):
    stage.show(5)
    post = stage.object("post").id
    stage.things["shelf"] = (-2.5, 0.0, 0.5, 1.0, 0.8)
    stage.show(5, at=AWAY)
    stage.perception.forget(post)
    stage.map_from_world[0, 3] = 1
    assert "jumped" in stage.show(at=AWAY).notice
    stage.perception.undo()
    assert stage.object("post").id == post


def test_undoing_forget_in_a_cleared_map_takes_no_lesson(stage):
    stage.show(5)
    stage.perception.teach_object("crate", stage.object("left").id)
    stage.perception.forget(stage.object("post").id)
    stage.perception.reset()
    assert "cleared" in stage.perception.undo()
    assert (ids(stage), len(stage.perception.teacher.bank)) == ([], 1)


def test_a_lesson_reaches_an_object_that_merged_during_the_write(stage, monkeypatch):
    def split(ids, world):
        ids[(ids == 0) & (world[:, 1] > 0.1)] = 1

    stage.things = {"bench": (2.6, 0.0, 0.4, 1.0, 0.5)}
    parts = [found.id for found in stage.show(4, fault=split).objects]
    teacher = stage.perception.teacher
    store = teacher.store

    def store_slowly(*arguments):
        assert len(stage.show(30).objects) == 1
        return store(*arguments)

    monkeypatch.setattr(teacher, "store", store_slowly)
    lesson = stage.perception.teach_object(
        "bench", min(parts, key=lambda n: stage.perception.object(n).box.size.prod())
    )
    (bench,) = stage.perception.view().objects
    assert (bench.id, bench.label, bench.taught) == (lesson.object_id, "bench", True)


def test_undoing_forget_brings_nothing_back_from_before_a_rewind(stage):
    stage.show(5)
    post = stage.object("post").id
    stage.perception.forget(post)
    stage.stamp -= 50
    stage.show(12, at=AWAY)
    assert "cleared" in stage.perception.undo()
    assert post not in ids(stage)
