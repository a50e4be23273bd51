from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fspc_ros.errors import InputError

AWAY = (-2.5, 0, 0.3)


def labels(stage):
    return {name: stage.object(name).label for name in stage.things}


def test_teaching_names_kin_at_once_even_out_of_sight(stage):
    stage.show(40)
    stage.show(3, at=AWAY)
    assert set(labels(stage).values()) == {"unknown"}
    stage.perception.teach_object("crate", stage.object("left").id)
    stage.perception.teach_point("post", (3.1, 0, 0.9))
    named = {"left": "crate", "right": "crate", "post": "post"}
    assert labels(stage) == named
    stage.show()
    assert labels(stage) == named


def test_labels_follow_rename_undo_and_removal(stage):
    stage.show(40)
    stage.perception.teach_object("crate", stage.object("left").id)
    stage.perception.teacher.rename("crate", "bin")
    assert labels(stage)["left"] == labels(stage)["right"] == "bin"
    stage.perception.undo()
    assert labels(stage)["left"] == labels(stage)["right"] == "crate"
    stage.perception.teacher.remove("crate")
    assert set(labels(stage).values()) == {"unknown"}
    assert not stage.object("left").taught


def test_a_second_name_corrects_the_first_and_can_be_undone(stage):
    stage.show(40)
    perception, left = stage.perception, stage.object("left").id
    stored = len(perception.teach_object("carte", left).exemplar_ids)
    perception.teach_object("crate", left)
    assert perception.teacher.bank.counts() == {"crate": stored}
    assert labels(stage)["right"] == "crate"
    perception.undo()
    assert perception.teacher.bank.counts() == {"carte": stored}


def test_the_users_word_on_an_object_holds_until_undone(stage):
    stage.show(5)
    perception, right = stage.perception, stage.object("right").id
    perception.teach_object("crate", stage.object("left").id)
    assert perception.reject(right).label == "crate"
    stage.show(30)
    assert (labels(stage)["left"], labels(stage)["right"]) == ("crate", "unknown")
    perception.undo()
    assert labels(stage)["right"] == "crate"
    assert perception.confirm(right).label == "crate"
    assert (stage.object("right").taught, stage.object("right").score) == (True, 1)


def test_teaching_stores_distinct_views_and_the_fused_shape(stage):
    stage.things = {"cabinet": (2.0, 0.0, 0.6, 1.0, 0.8)}
    (cabinet,) = stage.show(30).objects
    assert len(stage.perception.teach_object("cabinet", cabinet.id).exemplar_ids) == 1
    list(stage.circle("cabinet", range(0, 180, 4)))
    lesson = stage.perception.teach_object("cabinet", cabinet.id)
    *clouds, fused = [stage.perception.teacher.bank.points(each) for each in lesson.exemplar_ids]
    assert np.ptp(fused, axis=0) == pytest.approx((1.0, 0.6, 0.8), abs=0.1)
    # Each is stored as the sensor saw it, so its mean tells the direction of the view.
    bearings = np.sort([np.degrees(np.arctan2(*cloud.mean(axis=0)[1::-1])) for cloud in clouds])
    assert len(clouds) == 6
    assert np.diff(bearings).min() > 8
    assert np.ptp(bearings) > 130


def test_a_view_cut_by_the_image_edge_does_not_replace_the_whole_one(stage):
    stage.show(5)
    right = stage.object("right").id
    for y in np.linspace(0, 2.5, 60):
        stage.show(at=(2.5, y, 0.3))
    exemplar, *_ = stage.perception.teach_object("crate", right).exemplar_ids
    assert np.ptp(stage.perception.teacher.bank.points(exemplar), axis=0).min() > 0.42


def test_an_early_view_of_a_part_gives_way_to_the_whole(stage):
    def behead(ids, world):
        ids[world[:, 2] > 0.45] = -1

    stage.things = {"chair": (2.5, 0.0, 0.45, 0.45, 0.9)}
    stage.show(3, fault=behead)
    (chair,) = stage.show(8).objects
    view, *_ = stage.perception.views(chair.id)
    assert np.ptp(view[:, 2]) > 0.8


def test_find_lists_a_label_nearest_first(stage):
    stage.show(5, eye=(0, 0.1, 1.2))
    left, right = stage.object("left").id, stage.object("right").id
    for number in (left, right):
        stage.perception.teach_object("Crate", number)
    stage.perception.teach_object("post", stage.object("post").id)
    assert [found.id for found in stage.perception.find(" crate")] == [left, right]
    assert [found.id for found in stage.perception.find("Crate", (3, -3, 0))] == [right, left]
    assert len(stage.perception.find()) == 3
    assert stage.perception.find("sofa") == []


def test_what_the_user_named_is_not_suggested(stage):
    assert stage.perception.suggest(2) == []
    stage.show(5)
    stage.perception.teach_object("crate", stage.object("left").id)
    wanted = [found.id for found in stage.perception.suggest(5)]
    assert sorted(wanted) == sorted([stage.object("post").id, stage.object("right").id])


def test_forget_drops_an_object_and_leaves_the_bank(stage):
    stage.show(5)
    left = stage.object("left").id
    stage.perception.teach_object("crate", left)
    stage.perception.forget(left)
    assert len(stage.perception.view().objects) == 2
    assert len(stage.perception.teacher.bank) == 1


def test_refusals_name_their_cause_and_store_nothing(stage):
    perception = stage.perception
    with pytest.raises(InputError, match="no object has been seen"):
        perception.teach_point("crate", (0, 0, 0))
    number = stage.show().objects[0].id
    for cause, attempt in {
        "no object 77": lambda: perception.teach_object("crate", 77),
        r"nearest is 2\.\d\d m away": lambda: perception.teach_point("crate", (0, 0, 0)),
        "three finite numbers": lambda: perception.teach_point("crate", (np.nan, 0, 0)),
        "label is empty": lambda: perception.teach_object(" ", number),
        "no label yet": lambda: perception.reject(number),
        "finite points": lambda: perception.teach_cloud("crate", np.full((9, 3), np.nan)),
    }.items():
        with pytest.raises(InputError, match=cause):
            attempt()
    assert len(perception.teacher.bank) == 0


def test_a_taught_cloud_is_stood_upright(stage):
    lying = np.random.default_rng(0).uniform(size=(200, 3)) * (0.1, 1.0, 0.1)
    (exemplar,) = stage.perception.teach_cloud("post", lying, up=(0, -1, 0)).exemplar_ids
    assert np.ptp(stage.perception.teacher.bank.points(exemplar), axis=0).argmax() == 2


def test_teaching_while_frames_stream(stage):
    numbers = [found.id for found in stage.show(3).objects]
    with ThreadPoolExecutor(1) as pool:
        streaming = pool.submit(stage.show, 60)
        for round_ in range(12):
            stage.perception.teach_object(f"kind {round_}", numbers[round_ % 3])
        streaming.result()
    assert [found.label for found in stage.show().objects] == ["kind 9", "kind 10", "kind 11"]


def test_a_frame_in_the_middle_of_a_change_does_not_keep_the_old_label(stage, monkeypatch):
    stage.show(5)
    perception, classifier = stage.perception, stage.perception.teacher.classifier
    perception.teach_object("crate", stage.object("left").id)
    fit = classifier.fit_features

    def fit_then_look(*lessons):
        fit(*lessons)
        with ThreadPoolExecutor() as pool:
            pool.submit(perception.view).result()

    monkeypatch.setattr(classifier, "fit_features", fit_then_look)
    perception.undo()
    assert stage.object("left").label == "unknown"


@pytest.mark.parametrize("tf", [True, False])
def test_a_taught_name_follows_its_object_but_not_one_put_in_its_place(stage, tf):
    stage.things = {"thing": (2.6, 0.8, 0.5, 0.5, 0.5)}
    (crate,) = stage.show(20, tf=tf).objects
    stage.perception.teach_object("crate", crate.id)
    stage.things = {"thing": (2.6, 0.5, 0.5, 0.5, 0.5)}
    (moved,) = stage.show(20, tf=tf).objects
    assert (moved.label, moved.taught) == ("crate", True)
    stage.things = {"thing": (2.6, 0.5, 0.15, 0.15, 1.2)}
    (post,) = stage.show(20, tf=tf).objects
    assert not post.taught
    assert all(np.ptp(view[:, 2]) > 1 for view in stage.perception.views(post.id))


def test_a_frame_that_a_rename_overtakes_shows_the_new_name(stage, monkeypatch):
    perception, analyse = stage.perception, stage.analyse
    stage.show(5)
    perception.teach_object("crate", stage.object("left").id)
    perception.reset()

    def overtaken(xyz, up):
        frame = analyse(xyz, up)
        perception.teacher.rename("crate", "box")
        perception.view()
        return frame

    monkeypatch.setattr(stage, "analyse", overtaken)
    stage.show()
    monkeypatch.undo()
    stage.show(3)
    assert [label for label, _ in stage.object("left").hypotheses] == ["box"]
