import json

import numpy as np
import pytest

from fspc_ros.errors import InputError


@pytest.fixture
def saved(stage, tmp_path):
    stage.show(5)
    stage.perception.teach_object('crate "A" é', stage.object("left").id)
    assert stage.perception.save(tmp_path / "room.map") == 3
    return tmp_path / "room.map"


def test_a_loaded_map_is_recognised_and_goes_on(stage, saved, make_stage):
    later = make_stage()
    later.things, later.stamp = dict(stage.things), 3.0
    assert later.perception.load(saved) == 3
    for name in stage.things:
        old, new = stage.object(name), later.object(name)
        assert (new.id, new.label, new.taught) == (old.id, old.label, old.taught)
        assert new.box.corners() == pytest.approx(old.box.corners())
    later.show(tf=False)  # TF is late to start
    later.things["new"] = (1.7, 0.0, 0.2, 0.2, 0.2)
    assert len(later.show(3).visible) == 4
    assert later.object("post").id == stage.object("post").id
    assert later.object("new").id > 3
    later.perception.reset()
    assert len(later.perception.view().objects) == 3


def test_a_loaded_map_takes_its_labels_from_the_bank_at_hand(stage, saved, make_stage):
    other = make_stage("other.db")
    other.things = stage.things
    other.perception.load(saved)
    assert other.object("left").label == "unknown"
    other.perception.teach_object("pole", other.object("post").id)
    other.perception.load(saved)
    assert (other.object("post").label, other.object("left").taught) == ("pole", False)


def test_a_loaded_map_stays_put_when_the_robot_finds_its_place(stage, saved, make_stage):
    later = make_stage()
    later.things = {"shelf": (-2.5, 0.0, 0.5, 1.0, 0.8)}
    later.perception.load(saved)
    later.map_from_world[0, 3] = -1
    later.show(5, at=(-2.5, 0, 0.3))
    later.map_from_world[0, 3] = 0
    assert "jumped" in later.show(at=(-2.5, 0, 0.3)).notice
    later.things |= stage.things
    assert [later.object(name).id for name in later.things] == [
        4,
        *(stage.object(name).id for name in stage.things),
    ]


def test_an_empty_map_saves_and_loads(stage, tmp_path):
    stage.show(at=(-2, 0, 0))
    assert stage.perception.save(tmp_path / "a") == stage.perception.load(tmp_path / "a") == 0


def test_export_is_json(stage, saved, tmp_path):
    for _ in range(2):
        stage.perception.export(tmp_path / "map.json")
    exported = json.loads((tmp_path / "map.json").read_text("utf-8"))
    (left,) = [each for each in exported["objects"] if each["id"] == stage.object("left").id]
    assert (exported["frame_id"], left["label"]) == ("map", 'crate "A" é')
    assert left["center"] == pytest.approx([2.6, 0.8, 0.25], abs=0.05)


def rewritten(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["fspc_ros_map"].tobytes())
    change(header, arrays)
    arrays["fspc_ros_map"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: rewritten(path, lambda h, _: h.update(version=2)), "map format 2"),
        (lambda path: rewritten(path, lambda h, _: h["objects"].pop()), "do not match"),
        (lambda path: rewritten(path, lambda _, a: a["shapes"].fill(np.nan)), "do not match"),
        (lambda path: rewritten(path, lambda h, _: h.pop("frame_id")), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-900]), "not a whole"),
        (lambda path: path.write_text("{}"), "not a whole"),
        (lambda path: path.unlink(), "does not exist"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_the_map_stays(stage, saved, damage, cause):
    damage(saved)
    with pytest.raises(InputError, match=rf"room\.map.*{cause}"):
        stage.perception.load(saved)
    assert len(stage.perception.view().objects) == 3


def test_no_other_kind_of_file_is_overwritten(stage, saved, tmp_path):
    perception, bank = stage.perception, stage.perception.teacher.bank
    for write, path in [
        (perception.save, bank.path),
        (perception.export, bank.path),
        (perception.export, saved),
        (perception.save, tmp_path),
        (perception.save, saved / "below"),
    ]:
        with pytest.raises(InputError, match="cannot write"):
            write(path)
    assert len(bank) == 1
    assert perception.load(saved) == perception.save(saved) == 3


def test_without_a_fixed_frame_there_is_no_map_to_save(stage, tmp_path):
    stage.show(5, tf=False)
    with pytest.raises(InputError, match="TF"):
        stage.perception.save(tmp_path / "room.map")
