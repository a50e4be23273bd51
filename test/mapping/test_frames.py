"""The stage's world is `map`. Clouds may come in `odom` instead, or already moved into `map`."""

from dataclasses import replace

import numpy as np
import pytest

from fspc_ros.errors import InputError
from fspc_ros.geometry.transforms import about_z, transform
from fspc_ros.mapping.storage import read_map
from fspc_ros.pipeline import Pipeline

AWAY = (-2.5, 0, 0.3)
ODOM_FROM_MAP = np.eye(4)
ODOM_FROM_MAP[:3, :3], ODOM_FROM_MAP[:2, 3] = about_z(2.0), (7, -3)


def in_odom(scan):
    return replace(scan, pose=ODOM_FROM_MAP @ scan.pose, fixed_frame="odom")


def linked(scan, odom_from_map=ODOM_FROM_MAP):
    return replace(scan, other_poses={"odom": odom_from_map @ scan.pose})


def registered(scan, told=True):
    xyz, eye = transform(scan.pose, scan.xyz), scan.pose[:3, 3] if told else None
    return replace(scan, xyz=xyz, frame_id="map", pose=np.eye(4), up=np.eye(3)[2], viewpoint=eye)


def named(stage):
    """Each thing's id, if all are in their place."""
    return {name: stage.object(name).id for name in stage.things}


def centres(path):
    header = read_map(path).header
    return header.frame_id, np.array([each.center for each in header.objects])


@pytest.fixture
def saved(stage, tmp_path):
    stage.show(5)
    stage.perception.teach_object("post", stage.object("post").id)
    stage.perception.save(tmp_path / "room.map")
    return tmp_path / "room.map"


@pytest.fixture
def later(stage, saved, make_stage):
    """Another run in the same room, which has loaded its map."""
    later = make_stage()
    later.things = dict(stage.things)
    later.perception.load(saved)
    return later


@pytest.mark.parametrize("relay", [linked, lambda scan: scan], ids=["by TF", "by the sensor"])
def test_objects_are_carried_from_odom_to_map_and_back(stage, relay):
    stage.relay = in_odom
    before = stage.show(5).objects
    for frame_id, stage.relay in [("odom", in_odom), ("map", relay), ("odom", in_odom)]:
        for x in np.linspace(0.025, 0.1, 4) + stage.pose[0, 3]:
            view = stage.show(eye=(x, 0, 1.2), at=AWAY)
        assert view.frame_id == frame_id
        pose = np.eye(4) if frame_id == "odom" else np.linalg.inv(ODOM_FROM_MAP)
        for old, new in zip(before, view.objects, strict=True):
            assert new.id == old.id
            assert new.box.corners() == pytest.approx(transform(pose, old.box.corners()), abs=0.01)
    assert stage.notices == [
        "the objects were carried over from 'odom' to 'map'",
        "the objects were carried over from 'map' to 'odom'",
    ]


def test_a_map_whose_frame_dropped_out_is_saved_in_it_and_follows_its_return(stage, tmp_path):
    stage.relay = linked
    stage.show(5)
    before = named(stage)
    stage.perception.save(path := tmp_path / "room.map")
    _, places = centres(path)
    stage.relay = in_odom
    stage.show(3, at=AWAY)
    stage.perception.save(path)
    assert centres(path) == ("map", pytest.approx(places))
    stage.map_from_world[0, 3] = 1.5
    stage.relay = lambda scan: linked(scan, ODOM_FROM_MAP @ np.linalg.inv(stage.map_from_world))
    stage.show(at=AWAY)
    assert named(stage) == before


def test_what_odom_saw_joins_a_loaded_map_and_nothing_is_there_twice(stage, later):
    later.things["new"] = (1.7, 0.0, 0.2, 0.2, 0.2)
    later.relay = in_odom
    meanwhile = later.show(5, eye=(0, 0.4, 1.2)).objects
    tallest = max(meanwhile, key=lambda each: each.box.size[2])
    later.perception.teach_object("pole", tallest.id)
    later.relay = linked
    assert len(later.show(at=AWAY).objects) == 4
    assert named(later).items() > named(stage).items()
    assert {later.perception.object(each.id).id for each in meanwhile} == {*named(later).values()}
    assert later.object("post").label == "pole"


def test_a_loaded_map_outlasts_a_restart_of_odometry(stage, later):
    later.relay = linked
    later.show(5)
    later.relay, later.stamp = in_odom, 3.0
    assert not later.show(6, at=AWAY).objects
    later.relay = lambda scan: linked(scan, np.eye(4))
    later.show(at=AWAY)
    assert named(later) == named(stage)


@pytest.mark.parametrize("at", [AWAY, (2.5, 0, 0.3)])
def test_clouds_in_odom_do_not_spoil_a_loaded_file(later, saved, at):
    _, places = centres(saved)
    later.relay = in_odom
    later.show(4, at=at)
    assert later.notices == ["the objects in 'map' wait for TF to link it to 'odom'"]
    assert later.perception.save(saved) == 3
    assert centres(saved) == ("map", pytest.approx(places))


@pytest.mark.parametrize(
    ("relay", "at", "has"), [(linked, AWAY, "0 in 'map'"), (in_odom, (2.5, 0, 0.3), "3 in 'odom'")]
)
def test_an_empty_map_or_another_frames_replaces_no_file(stage, saved, make_stage, relay, at, has):
    other, before = make_stage(), saved.read_bytes()
    other.things, other.relay = stage.things, relay
    other.show(4, at=at)
    with pytest.raises(InputError, match=rf"holds 3 object\(s\) in 'map', and this map has {has}"):
        other.perception.save(saved)
    assert saved.read_bytes() == before


@pytest.mark.parametrize("relay", [linked, in_odom])
def test_a_loaded_object_takes_no_id_that_this_run_has_used(stage, saved, make_stage, relay):
    other = make_stage()
    other.things, other.relay = {"shelf": (-2.5, 0.0, 0.5, 1.0, 0.8)}, relay
    (shelf,) = other.show(4, at=AWAY).objects
    for _ in range(2):
        other.perception.load(saved)
        assert [each.id for each in other.perception.view().objects] == [2, 3, 4]
        with pytest.raises(InputError, match="no object 1"):
            other.perception.teach_object("shelf", shelf.id)
    assert "1 loaded object(s) got new ids" in other.show(at=AWAY).notice


def test_objects_saved_in_this_run_keep_their_ids(stage, saved):
    stage.show(5)
    before = named(stage)
    stage.perception.load(saved)
    assert named(stage) == before


@pytest.mark.parametrize("told", [True, False])
@pytest.mark.parametrize("east", [0, 40, 500_000])
def test_clouds_in_the_fixed_frame_keep_what_the_sensor_turns_away_from(stage, east, told):
    stage.map_from_world[0, 3] = east
    stage.relay = lambda scan: registered(scan, told)
    stage.show(5)
    before = named(stage)
    assert not stage.show(30, at=AWAY, period=0.1).visible
    assert named(stage) == before
    assert stage.object("left").box.size == pytest.approx([0.5] * 3, abs=0.08)
    assert ["fixed frame 'map'" in notice for notice in stage.notices] == [True]


def test_clouds_in_the_fixed_frame_show_that_an_object_has_gone(stage):
    stage.map_from_world[0, 3], stage.relay = 40, registered
    stage.show(5)
    del stage.things["left"]
    assert [each.id for each in stage.show().objects] == sorted(named(stage).values())


@pytest.mark.parametrize("east", [0, 12])
def test_clouds_in_the_fixed_frame_are_segmented_as_from_the_sensor(stage, east):
    stage.perception.pipeline = Pipeline(stage.perception.teacher.classifier)
    stage.map_from_world[0, 3], stage.relay = east, registered
    view = stage.show(4)
    assert len(view.objects) == len(named(stage))
    for found in view.objects:
        assert found.box.distance(view.scan.xyz.reshape(-1, 3)[found.indices]).mean() < 0.02
