"""Teaching, the bank and the map, through the services."""

import json
from contextlib import closing

import numpy as np
import pytest
from fspc_ros.srv import (
    GetHistory,
    MapFile,
    ObjectAction,
    RemoveExemplars,
    RenameLabel,
    SuggestObjects,
)
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from fspc_ros.fewshot.bank import Bank
from fspc_ros.ros.output.messages import cloud_message

from . import stage
from .harness import Probe, at, label_at, point_in, xyz_of


def post_cloud(frame, upright):
    capture = stage.capture()
    xyz = capture.upright() if upright else capture.xyz.reshape(-1, 3)
    return cloud_message(Header(frame_id=frame), xyz[capture.instances.ravel() == 2])


def teach_both_kinds(live, detections):
    for label, thing in ("carton", stage.LEFT_CARTON), ("post", stage.POST):
        assert live.teach(label, object_id=int(at(detections, thing).id)).success


def test_teaching_one_carton_names_the_other_on_the_next_frame(live):
    detections = live.show()
    assert {label_at(detections, thing) for thing in stage.THINGS} == {"unknown"}
    teach_both_kinds(live, detections)
    detections = live.show()
    assert [label_at(detections, thing) for thing in stage.THINGS] == ["carton", "post", "carton"]


@pytest.mark.parametrize("frame", ["map", "", "sensor"])
def test_a_point_in_any_known_frame_teaches_the_object_there(live, frame):
    live.set(tf_timeout=5)
    number = at(live.show(pose=stage.POSE), stage.POST).id
    point = (live.frame, stage.in_camera(stage.POST)) if frame == "sensor" else (frame, stage.POST)
    answer = live.teach("post", point=point_in(*point))
    assert f"object {number} " in answer.message
    assert list(answer.exemplar_ids) == [exemplar.id for exemplar in live.exemplars("post")]


@pytest.mark.parametrize("upright", [True, False])
def test_a_taught_cloud_is_stored_upright(live, upright):
    live.show()
    (number,) = live.teach(
        "post", cloud=post_cloud("" if upright else live.frame, upright)
    ).exemplar_ids
    assert np.ptp(Bank(live.bank).points(number), axis=0) == pytest.approx((0.3, 0.3, 1), abs=0.1)


@pytest.mark.parametrize(
    ("label", "subject", "reason"),
    [
        ("a", {}, "exactly one"),
        ("a", {"object_id": 1, "point": point_in("", (1, 0, 0))}, "exactly one"),
        ("a", {"object_id": 10**12}, "1000000000000"),
        ("a", {"point": point_in("nowhere", (1, 0, 0))}, "nowhere"),
        ("a", {"point": point_in("", (50, 0, 0))}, "object"),
        ("a", {"point": point_in("", (np.nan, 0, 0))}, "not finite"),
        ("a", {"cloud": post_cloud("other_optical_frame", False)}, "z is not up"),
        ("", {"cloud": post_cloud("", True)}, "empty"),
        ("a" * 1000, {"cloud": post_cloud("", True)}, "at most"),
    ],
)
def test_a_refusal_says_why_and_stores_nothing(live, label, subject, reason):
    live.show()
    answer = live.teach(label, **subject)
    assert not answer.success
    assert reason in answer.message
    assert not live.exemplars()


def test_exemplars_are_listed_renamed_removed_and_brought_back(live):
    teach_both_kinds(live, live.show())
    live.ask("fspc/rename_label", RenameLabel, old_label="post", new_label="pillar")
    assert label_at(live.show(), stage.POST) == "pillar"
    live.ask("fspc/remove_exemplars", RemoveExemplars, label="pillar")
    assert {(each.label, each.kind) for each in live.exemplars()} == {("carton", "taught")}
    assert label_at(live.show(), stage.POST) != "pillar"
    live.ask("fspc/undo", Trigger)
    assert label_at(live.show(), stage.POST) == "pillar"
    assert not live.call("fspc/remove_exemplars", RemoveExemplars).success


def test_a_change_to_the_bank_by_another_process_reaches_the_node(live):
    teach_both_kinds(live, live.show())
    Bank(live.bank).rename("post", "pillar")
    live.wait_for(lambda: label_at(live.show(), stage.POST) == "pillar", "the new label")


def test_objects_are_rejected_and_forgotten(live):
    teach_both_kinds(live, live.show())
    number = int(at(live.show(), stage.RIGHT_CARTON).id)
    live.ask("fspc/reject_object", ObjectAction, object_id=number)
    assert label_at(live.show(), stage.RIGHT_CARTON) != "carton"
    live.ask("fspc/forget_object", ObjectAction, object_id=number)
    assert number not in [found.id for found in live.find().objects]
    history = live.ask("fspc/get_history", GetHistory)
    assert history.undo[:2] == [f"forgetting object {number}", "rejecting 'carton'"]
    assert live.ask("fspc/undo", Trigger).message == f"undid forgetting object {number}"
    assert live.ask("fspc/get_history", GetHistory).redo == [f"forgetting object {number}"]
    assert live.ask("fspc/redo", Trigger).message == f"redid forgetting object {number}"


def test_objects_out_of_sight_are_found_nearest_first(live):
    live.set(tf_timeout=5)
    teach_both_kinds(live, live.show(frames=6, pose=stage.POSE))
    live.stamp += 2
    assert not live.show(stage.capture(turned_away=True).xyz, pose=stage.TURNED_AWAY)
    found = live.find("carton", near=point_in("map", (2, -3, 0))).objects
    places = [xyz_of(each.pose.position) for each in found]
    np.testing.assert_allclose(places, [stage.RIGHT_CARTON, stage.LEFT_CARTON], atol=0.15)
    assert not any(each.visible for each in found)


def test_the_kind_without_a_name_is_suggested_first(live):
    detections = live.show(frames=6)
    live.teach("carton", object_id=int(at(detections, stage.LEFT_CARTON).id))
    suggested = live.ask("fspc/suggest", SuggestObjects, count=1).objects
    assert [str(found.id) for found in suggested] == [at(detections, stage.POST).id]


def test_adaptation_needs_a_lesson_and_leaves_it_as_it_is(live):
    live.set(tf_timeout=5)
    detections = live.show(frames=6, pose=stage.POSE)
    refusal = live.call("fspc/adapt", Trigger)
    assert not refusal.success and "internal" not in refusal.message
    teach_both_kinds(live, detections)
    taught = live.exemplars()
    answer = live.call("fspc/adapt", Trigger)
    assert "internal" not in answer.message
    assert [each for each in live.exemplars() if each.kind != "model_labelled"] == taught


def test_lessons_and_a_saved_map_outlast_the_node(probe):
    path = str(probe.folder / "kitchen.map")
    with probe.start(tf_timeout=5):
        assert "add_exemplar" in probe.log
        assert "no cloud" in probe.teach("a", point=point_in("map", (1, 0, 0))).message
        teach_both_kinds(probe, probe.show(frames=6, pose=stage.POSE))
        probe.ask("fspc/save_map", MapFile, path=path)
        assert not probe.call("fspc/save_map", MapFile, path=str(probe.bank)).success
        assert not probe.call("fspc/load_map", MapFile, path=str(probe.bank)).success
        before = {found.id: found.label for found in probe.find().objects}
    # Elsewhere, as DDS may go on listing the first node's services for a while.
    with closing(Probe(f"{probe.get_namespace()}_later", probe.folder)) as later:
        later.stamp = probe.stamp
        later.start(tf_timeout=5)
        later.ask("fspc/load_map", MapFile, path=path)
        later.ask("fspc/export_map", MapFile, path=str(probe.folder / "map.json"))
        detections = later.show(pose=stage.POSE)
    exported = json.loads((probe.folder / "map.json").read_text())["objects"]
    assert {found["id"]: found["label"] for found in exported} == before
    assert {int(d.id): d.results[0].hypothesis.class_id for d in detections} == before
    assert sorted(before.values()) == ["carton", "carton", "post"]


def test_detections_carry_the_runners_up_after_the_label(live):
    capture = stage.capture()
    larger = capture.upright()[capture.instances.ravel() == 1] * 1.2  # Alike enough to be a rival.
    assert live.teach("crate", cloud=cloud_message(Header(), larger)).success
    assert live.teach("carton", object_id=int(at(live.show(), stage.LEFT_CARTON).id)).success
    results = at(live.show(), stage.RIGHT_CARTON).results
    assert [each.hypothesis.class_id for each in results] == ["carton", "crate"]
    assert results[0].hypothesis.score >= 0.5 > results[1].hypothesis.score > 0


def test_below_min_score_a_detection_is_unknown_and_offers_its_best_guess(probe):
    probe.start(min_score=1)
    teach_both_kinds(probe, probe.show())
    detections = probe.show()
    unknown, guess, *_ = (each.hypothesis for each in at(detections, stage.RIGHT_CARTON).results)
    assert (unknown.class_id, guess.class_id) == ("unknown", "carton")
    assert unknown.score == pytest.approx(1 - guess.score)
    assert label_at(detections, stage.LEFT_CARTON) == "carton"  # the user said so
