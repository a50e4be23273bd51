import gc
from dataclasses import replace

import numpy as np
import pytest

from fspc_ros.errors import InputError
from fspc_ros.geometry.transforms import about_z
from fspc_ros.mapping.snapshot import Snapshot
from fspc_ros.mapping.tracking.evidence import View
from fspc_ros.mapping.tracking.range_image import RangeImage
from fspc_ros.mapping.tracking.track import Track

AWAY = (-2.5, 0, 0.3)


def ids(view):
    return [found.id for found in view.objects]


def drop_first(ids, _):
    ids[ids == 0] = -1


def merge_first_two(ids, _):
    ids[ids == 1] = 0


def split_first(ids, world):
    ids[(ids == 0) & (world[:, 1] > 0.15)] = 99


def motion(x=0.0, y=0.0, degrees=0.0):
    pose = np.eye(4)
    pose[:3, :3], pose[:2, 3] = about_z(np.radians(degrees)), (x, y)
    return pose


@pytest.mark.parametrize("tf", [True, False])
def test_ids_outlast_noise_shuffling_and_a_frame_without_the_object(stage, tf):
    first = stage.show(tf=tf)
    assert len(first.visible) == 3
    assert (first.frame_id, first.anchored) == (("map", True) if tf else ("camera", False))
    assert ids(stage.show(5, tf=tf)) == ids(first)
    left = stage.things.pop("left")
    assert len(stage.show(tf=tf).objects) == 2
    stage.things["left"] = left
    again = stage.show(tf=tf)
    assert ids(again) == ids(first)
    for before, after in zip(first.objects, again.objects, strict=True):
        assert after.box.center == pytest.approx(before.box.center, abs=0.05)


def test_views_fuse_into_the_whole_shape(stage):
    stage.things = {"cabinet": (2.0, 0.0, 0.6, 1.0, 1.3)}  # too tall to show its top
    views = list(stage.circle("cabinet", range(0, 360, 6)))
    assert {tuple(ids(view)) for view in views} == {(1,)}
    assert views[0].objects[0].box.size[1] < 0.1
    assert views[-1].objects[0].box.size[:2] == pytest.approx([1.0, 0.6], abs=0.07)


def test_objects_out_of_view_are_remembered_only_with_a_pose(stage):
    seen = stage.show(5)
    behind = stage.show(60, at=AWAY)
    assert ids(behind) == ids(seen)
    assert not behind.visible
    assert not stage.show(1, at=AWAY, tf=False).objects
    assert [found.id for found in stage.show().visible] == ids(seen)


def test_an_object_behind_another_is_remembered(stage):
    stage.show(5)
    post = stage.object("post").id
    stage.things["screen"] = (1.5, 0.0, 0.05, 0.4, 1.5)
    stage.show(60)
    assert (stage.object("post").id, stage.object("post").visible) == (post, False)


def test_an_object_seen_to_be_gone_leaves_the_map(stage):
    stage.show(5)
    gone = stage.object("left").id
    stage.show(5, at=AWAY)
    del stage.things["left"]
    assert gone not in ids(stage.show())
    stage.show(40)
    with pytest.raises(InputError, match=f"no object {gone}"):
        stage.perception.object(gone)


def test_a_moved_object_keeps_its_id_and_leaves_nothing_behind(stage):
    before = ids(stage.show(5))
    moved = stage.object("left").id
    stage.show(30, at=AWAY)
    stage.things["left"] = (3.6, 1.3, 0.5, 0.5, 0.5)
    assert ids(stage.show(5)) == before
    assert stage.object("left").id == moved
    assert stage.object("left").box.size.max() < 0.6


@pytest.mark.parametrize("seconds", [0.3, 4])
def test_a_covered_lens_forgets_nothing(stage, seconds):
    seen = stage.show(5)
    stage.ids[:] = -1
    for step in range(int(30 * seconds)):
        blind = replace(seen.scan, xyz=seen.scan.xyz * np.nan, stamp=stage.stamp + step / 30)
        view = stage.perception.process(blind)
    assert ids(view) == ids(seen)
    assert not view.visible


@pytest.mark.parametrize("tf", [True, False])
@pytest.mark.parametrize("fault", [drop_first, merge_first_two, split_first])
def test_faults_in_a_third_of_the_frames_change_nothing(stage, fault, tf):
    stage.things = {"table": (2.6, 0.0, 0.6, 1.0, 0.6), "chair": (2.5, -0.78, 0.45, 0.45, 0.8)}
    clean = stage.show(5, tf=tf)
    for frame in range(60):
        view = stage.show(fault=fault if frame % 6 < 2 else None, tf=tf)
        if tf or fault is not drop_first:
            assert ids(view) == ids(clean)
            for before, after in zip(clean.objects, view.objects, strict=True):
                assert after.box.size[0] == pytest.approx(before.box.size[0], abs=0.12)
    assert ids(view) == ids(clean)


def test_a_segment_that_spills_over_does_not_take_its_neighbours_part(stage):
    def spill(ids, world):
        ids[(ids == 1) & (world[:, 1] > -0.85)] = 0

    stage.things = {"first": (2.6, 0.0, 0.6, 1.0, 0.6), "second": (2.6, -1.05, 0.6, 1.0, 0.6)}
    stage.show(10)
    stage.show(6, fault=spill)
    assert stage.object("first").box.size[0] == pytest.approx(1.0, abs=0.15)


def test_an_object_without_a_segment_gives_up_a_part_that_is_anothers(stage):
    def lend_a_corner(ids, world):
        ids[(ids == 1) & (world[:, 1] < -1.35) & (world[:, 2] > 0.4)] = 0

    stage.things = {"first": (2.6, 0.3, 0.6, 1.0, 0.6), "second": (2.6, -1.05, 0.6, 1.0, 0.6)}
    assert max(found.box.size[0] for found in stage.show(6, fault=lend_a_corner).objects) > 2
    stage.show(20, fault=drop_first)
    assert stage.object("first").box.size[0] == pytest.approx(1.0, abs=0.1)


@pytest.mark.parametrize("fault", [drop_first, merge_first_two])
def test_a_taught_object_outlasts_any_run_of_faults(stage, fault):
    stage.things = {"chair": (2.5, -0.78, 0.45, 0.45, 0.8), "table": (2.6, 0.0, 0.6, 1.0, 0.6)}
    before = ids(stage.show(3))
    stage.perception.teach_object("chair", stage.object("chair").id)
    stage.show(40, fault=fault)
    assert [found.id for found in stage.show().visible] == before
    assert stage.object("chair").label == "chair"


def test_an_early_split_heals_and_the_lost_id_still_reaches_the_object(stage):
    stage.things = {"table": (2.6, 0.0, 0.6, 1.0, 0.6)}
    halves = ids(stage.show(4, fault=split_first))
    (whole,) = stage.show(12).objects
    assert len(halves) == 2
    assert whole.box.size[0] == pytest.approx(1.0, abs=0.08)
    assert [stage.perception.object(half).id for half in halves] == [whole.id] * 2


def test_an_early_merge_comes_apart(stage):
    stage.things = {"table": (2.6, 0.0, 0.6, 1.0, 0.6), "chair": (2.5, -0.85, 0.45, 0.45, 0.8)}
    (blend,) = stage.show(10, fault=merge_first_two).objects
    assert len(stage.show(30).objects) == 2
    assert stage.object("table").id == blend.id
    assert stage.object("table").box.size[0] == pytest.approx(1.0, abs=0.1)


@pytest.mark.parametrize("start", ["smmss", "mmmmmmmmmmmm"])
def test_things_well_apart_stay_two_though_some_frames_join_them(stage, start):
    stage.things = {"front": (2.0, 0.0, 0.08, 0.55, 0.5), "rear": (2.45, 0.0, 0.08, 0.55, 0.55)}
    for frame in start + "smmsssms" * 3:
        view = stage.show(fault=merge_first_two if frame == "m" else None)
    assert ids(view) == [1, 2]
    assert sorted(found.box.center[0] for found in view.objects) == pytest.approx(
        [2.0, 2.45], abs=0.06
    )
    assert all(found.box.size[1] < 0.2 for found in view.objects)


def test_two_merged_frames_do_not_join_things_well_apart(stage):
    stage.things = {"front": (2.0, 0.0, 0.08, 0.55, 0.5), "rear": (2.45, 0.0, 0.08, 0.55, 0.55)}
    first = ids(stage.show())
    stage.show(2, fault=merge_first_two)
    assert ids(stage.show()) == first == [1, 2]


def test_the_ends_of_a_thing_that_most_frames_show_as_one_become_one(stage):
    stage.things = {"left": (2.6, 0.5, 0.4, 0.4, 0.5), "right": (2.6, -0.5, 0.4, 0.4, 0.5)}
    stage.show()
    stage.show(12, fault=merge_first_two)
    for frame in range(30):
        assert len(stage.show(fault=merge_first_two if frame % 4 else None).objects) == 1


def test_a_phantom_that_the_segmenter_gives_up_is_dropped(stage):
    def floor_patch(ids, world):
        ids[np.hypot(world[:, 0] - 1.8, world[:, 1]) < 0.2] = 99

    assert len(stage.show(4, fault=floor_patch).objects) == 4
    assert len(stage.show(20).objects) == 3


@pytest.mark.parametrize("brushing", [False, True])
@pytest.mark.parametrize("speed", [0.5, 1.4])
def test_a_walker_keeps_one_id_and_leaves_no_trace(stage, speed, brushing):
    def touching(ids, world):
        if brushing and abs(y + 0.8) < 0.45:
            ids[ids == 3] = 1

    before = stage.show(20)
    walkers = set()
    for y in np.arange(2.2, -2.2, -speed / 30):
        stage.things["walker"] = (2.1, y, 0.3, 0.45, 1.7)
        view = stage.show(fault=touching)
        walkers |= set(ids(view)) - set(ids(before))
        assert all(found.box.size[0] < 0.9 for found in view.objects)
    after = stage.show(5)
    assert len(walkers) == 1
    assert ids(after) == ids(before)
    for old, new in zip(before.objects, after.objects, strict=True):
        assert new.box.size == pytest.approx(old.box.size, abs=0.08)


def test_someone_who_walks_at_the_camera_is_not_smeared(stage):
    stage.things = {"walker": (4.5, 0.0, 0.3, 0.45, 1.7)}
    stage.show(20)
    for x in np.arange(4.5, 1.5, -0.04):
        stage.things["walker"] = (x, 0.0, 0.3, 0.45, 1.7)
        view = stage.show()
    (walker,) = view.objects
    assert walker.id == 1
    assert walker.box.size[0] < 0.7


def test_a_box_does_not_shrink_as_the_image_edge_cuts_it(stage):
    stage.show(5)
    whole = stage.object("right")
    for y in np.linspace(0, 2.5, 50):
        stage.show(at=(2.5, y, 0.3))
    last = stage.object("right")
    assert (last.id, last.visible) == (whole.id, False)
    assert last.box.size == pytest.approx(whole.box.size, abs=0.06)


def test_without_tf_ids_follow_a_turning_camera(stage):
    first = ids(stage.show(3, tf=False))
    for y in 0.3 * np.sin(np.linspace(0, 9, 60)):
        assert ids(stage.show(at=(2.5, y, 0.3), tf=False)) == first


@pytest.mark.parametrize("jump", [motion(0.3), motion(y=1.6), motion(1, -2, 20), motion(9, 4, 170)])
def test_the_map_follows_a_jump_of_its_frame(stage, jump):
    stage.things["behind"] = (-2.5, 0.0, 0.5, 0.5, 0.5)
    stage.show(5, at=AWAY)
    for x in np.linspace(0, 0.09, 40):
        stage.show(eye=(x, 0, 1.2), period=0.1)
    before = {name: stage.object(name).id for name in stage.things}
    stage.map_from_world = jump
    view = stage.show(eye=(0.09, 0, 1.2))
    assert "jumped" in view.notice
    assert len(stage.show(5, eye=(0.09, 0, 1.2)).objects) == 4
    assert {name: stage.object(name).id for name in stage.things} == before


def test_jittery_poses_do_not_make_the_map_wander(stage):
    rng, before = np.random.default_rng(0), stage.show(5)
    for growth in np.minimum(np.arange(150) / 20, 1):
        stage.map_from_world = motion(*growth * rng.normal(0, (0.02, 0.02, 1.2)))
        assert not stage.show().notice
    stage.map_from_world = np.eye(4)
    assert ids(stage.show(5)) == ids(before)


def test_a_sudden_true_move_is_no_jump(stage):
    before = stage.show(5)
    view = stage.show(eye=(0.3, 0.3, 1.2))
    assert not view.notice
    assert ids(view) == ids(before)


def test_closing_a_loop_leaves_each_object_once_where_it_began(stage):
    before = ids(stage.show(5))
    stage.show(50, at=AWAY, period=0.1)
    stage.map_from_world = motion(-0.7, 0.1)  # drift, unseen while the camera looked away
    stage.show(1, at=AWAY, period=1)
    stage.show(5)
    stage.map_from_world = np.eye(4)
    assert "jumped" in stage.show().notice
    assert ids(stage.show(40)) == before
    assert all(stage.object(name).visible for name in stage.things)


def test_stamps_that_stand_still_do_not_stop_forgetting(stage):
    gone = set(ids(stage.show(5, period=0)))
    stage.things = {}
    stage.show(20, period=0)
    for number in gone:
        with pytest.raises(InputError):
            stage.perception.object(number)


def test_a_map_frame_with_a_distant_origin_is_as_exact(stage):
    stage.map_from_world = motion(500_000, 5_400_000)
    assert len(stage.show(8).objects) == 3
    assert stage.object("left").box.size == pytest.approx([0.5] * 3, abs=0.06)


def test_a_full_map_drops_unknown_objects_first(make_stage):
    stage = make_stage(max_objects=2)
    stage.things = {"post": (2.5, 0, 0.15, 0.15, 1.2), "a": (0, 2.5, 1.5, 0.8, 0.2)}
    stage.things["b"] = (-2.5, 0, 1.5, 0.8, 0.2)
    stage.perception.teach_object("post", stage.show(4).objects[0].id)
    stage.show(4, at=(0, 2.5, 0.3))
    assert ids(stage.show(4, at=AWAY)) == [stage.object("post").id, stage.object("b").id]


def test_nothing_piles_up_while_objects_come_and_go(stage):
    def churn(rounds):
        for _ in range(rounds):
            stage.things["visitor"] = (1.8, 0.0, 0.3, 0.3, 0.3)
            stage.show(4, period=0.4)
            del stage.things["visitor"]
            stage.show(4, period=0.4)
        gc.collect()
        alive = [
            each for each in gc.get_objects() if type(each) in (Track, View, RangeImage, Snapshot)
        ]
        return len(alive)

    early = churn(5)
    assert churn(25) <= early + 3  # each object's latest view may or may not be a stored one
