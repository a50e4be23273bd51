"""Recognition from what the segmenter cuts out, surroundings and all, in simulated rooms."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fspc_ros import Bank, FewShotClassifier, Perception, Pipeline, Scan, Teacher
from fspc_ros.geometry import observation
from fspc_ros.simulation.demo import demo_scene, walk
from fspc_ros.simulation.imaging.raster import sample_surface
from fspc_ros.simulation.labels import CLASSES
from fspc_ros.simulation.mesh import box, cylinder


@pytest.fixture(scope="module")
def frames():
    return list(walk(8))


@pytest.fixture(scope="module")
def found(frames):
    """The first frame's largest detection of each kind."""
    detections = Pipeline(FewShotClassifier()).process(frames[0].xyz, frames[0].up)
    detections.sort(key=lambda each: len(each.indices))
    classes = frames[0].classes.ravel()
    return {CLASSES[np.bincount(classes[each.indices]).argmax()]: each for each in detections}


def test_a_detection_knows_its_height_above_the_floor_and_below_the_camera(found):
    around = found["table"].surroundings
    assert_allclose(around[observation.FROM_FLOOR], (1, 0.03, 0.745), atol=0.06)
    assert_allclose(around[observation.FROM_SENSOR][:3], (1, -1.42, -0.705), atol=0.06)
    assert found["trash_can"].is_in_full_view


def test_an_occluded_edge_is_known(frames, found):
    xyz, chair = frames[0].xyz.copy(), found["chair"].indices
    rows, columns = np.unravel_index(chair, xyz.shape[:2])
    screen = xyz[int(np.median(rows)) :, columns.min() - 8 : columns.max() + 8]
    screen *= 1.2 / screen[..., 2:]
    detections = Pipeline(FewShotClassifier()).process(xyz, frames[0].up)
    back = max(detections, key=lambda each: np.isin(each.indices, chair).mean())
    top, bottom, _ = back.surroundings[observation.OUTLINE].reshape(3, -1)[:, observation.OCCLUDER]
    assert top < 0.1 and bottom > 0.6 and not back.is_in_full_view


def test_predict_on_a_frames_detections_gives_what_process_gives(frames, found):
    classifier = FewShotClassifier().fit(list(found.values()), list(found))
    classifier.observe(Pipeline(classifier).process(frames[2].xyz))
    for frame in frames:
        detections = Pipeline(classifier).process(frame.xyz)
        assert classifier.predict(detections).tolist() == [each.label for each in detections]


def test_bare_clouds_and_detections_know_each_other(found):
    kinds, detections = list(found), list(found.values())
    bare = [each.points for each in detections]
    assert FewShotClassifier().fit(bare, kinds).predict(detections).tolist() == kinds
    assert FewShotClassifier().fit(detections, kinds).predict(bare).tolist() == kinds


def test_another_segmenters_state_is_left_out(found):
    table = found["table"]
    foreign, stateless = table.surroundings.copy(), table.surroundings.copy()
    foreign[observation.SEGMENTER] += 1
    stateless[observation.STATE] = 0
    others = [replace(table, surroundings=each) for each in (foreign, stateless)]
    own, *others = FewShotClassifier().describe([table, *others])
    assert_allclose(*others, atol=1e-5)
    assert np.abs(own - others[0]).max() > 1e-3


def test_a_hidden_chair_and_a_tipped_carton_are_named_and_variants_are_not_shown():
    scene, rng = demo_scene(), np.random.default_rng(0)
    first_chair = scene.instances == np.argmax(scene.classes == CLASSES.index("chair"))
    meshes = scene.triangles[first_chair], box(0.09, 0.07, 0.24), cylinder(0.05, 0.08)
    chair, carton, tin = (sample_surface(mesh, 1024, rng) for mesh in meshes)
    classifier = FewShotClassifier().fit([chair, carton, tin], ["chair", "carton", "tin"])
    queries = [chair[chair[:, 2] > 0.65], carton[:, [2, 1, 0]]]
    assert classifier.predict(queries).tolist() == ["chair", "carton"]
    assert len(classifier.embedding().labels) == 3


def test_a_bank_keeps_the_surroundings_and_gives_what_fit_gives(found, tmp_path):
    for kind, detection in found.items():
        Bank(tmp_path / "bank.db").add(kind, [detection])
    stored = Teacher(Bank(tmp_path / "bank.db"), FewShotClassifier()).classifier
    fitted = FewShotClassifier().fit(list(found.values()), list(found))
    queries = [each.points[::2] for each in found.values()]
    assert_allclose(stored.score_samples(queries), fitted.score_samples(queries), atol=1e-3)


def test_a_loaded_map_keeps_its_surroundings_and_is_observed(tmp_path):
    with Perception(tmp_path / "bank.db") as first, Perception(tmp_path / "bank.db") as second:
        for stamp, frame in enumerate(islice(walk(), 6), 1):
            first.process(Scan(frame.xyz, "", stamp / 10, "camera", frame.pose, frame.up, "map"))
        count = first.save(tmp_path / "room.map")
        second.load(tmp_path / "room.map")
        assert len(second.teacher.classifier.embedding().labels) == count > 3
        number = second.view().objects[0].id
        before, after = (each.observations(number)[0].surroundings for each in (first, second))
        assert before.any() and (before == after).all()
