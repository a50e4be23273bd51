import numpy as np

from fspc_ros.fewshot.bank import Exemplar
from fspc_ros.fewshot.labels import Kind
from fspc_ros.mapping.tracking.evidence import Evidence, View


def feed(evidence, labels, quality=1.0):
    history = []
    for label in labels:
        evidence.add(
            View(np.zeros((4, 3)), np.zeros(2), (1, 0, 0), 0.5, quality, label, 0.8), 0.5, 6
        )
        history.append(evidence.label)
    return history


def test_labels_that_flicker_frame_by_frame_come_out_steady():
    rng, changes = np.random.default_rng(0), []
    for _ in range(50):
        votes = rng.choice(["chair", "stool", "unknown"], 100, p=[0.5, 0.3, 0.2])
        history = np.array(feed(Evidence(), votes.tolist())[4:])
        changes.append(np.mean(history[1:] != history[:-1]))
    assert np.mean(changes) < 0.01


def test_a_lasting_change_wins_however_long_the_past():
    evidence = Evidence()
    feed(evidence, ["stool"] * 1000)
    assert feed(evidence, ["chair"] * 45)[-1] == "chair"


def test_poor_views_do_not_outvote_good_ones():
    evidence = Evidence()
    feed(evidence, ["chair"] * 10)
    assert set(feed(evidence, ["box"] * 50, quality=0.1)) == {"chair"}
    assert 0.4 < evidence.score < 0.6


def test_teaching_something_else_keeps_the_votes():
    evidence = Evidence()
    feed(evidence, ["chair"] * 30 + ["stool"])
    predictions = [(view, view.label, 0.8) for view in evidence.views_to_relabel(0.5)]
    evidence.relabel(predictions, {"chair", "stool", "mug"}, {})
    assert evidence.label == "chair"


def test_a_merged_track_is_known_by_the_lessons_and_files_of_both():
    exemplars = {number: Exemplar(number, "mug", Kind.TAUGHT, 5.0, "") for number in (1, 2)}
    earlier, survivor = Evidence(), Evidence()
    earlier.note_exemplars([1])
    earlier.note_file(np.ones((4, 3)))
    survivor.note_exemplars([2])
    survivor.inherit(earlier)
    assert survivor.subject(exemplars) == ([1, 2], earlier.subject(exemplars).marks)
