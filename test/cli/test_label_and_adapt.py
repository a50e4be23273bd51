import io
import re
from pathlib import Path

import numpy as np
import pytest

from fspc_ros.cli.commands.label.sketch import sketch
from fspc_ros.cli.inputs.recognition import Recognition
from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.labels import Kind


@pytest.fixture
def label(fspc, monkeypatch):
    """Runs `fspc label` with these lines typed, and then the end of input."""

    def run(source, typed, *more):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        outcome = fspc("label", source, *more)
        assert outcome.code == 0, outcome.err
        return outcome.out

    return run


def asked(output):
    return re.findall(r"^Object (\d+),", output, re.MULTILINE)


def test_labelling_resumes_without_playing_the_bag_again(label, bag, monkeypatch):
    first = label(bag, ["chair", "", "/quit"])
    assert list(Bank().counts()) == ["chair"]
    assert "2 of" in first and "resumes" in first

    monkeypatch.setattr(Recognition, "scans", None)
    second = label(bag, ["[b]table"] + [""] * 100, "--min-score", "0.3")
    assert list(Bank().counts()) == ["[b]table", "chair"]
    numbers = asked(first)[:2] + asked(second)
    assert sorted(map(int, numbers)) == list(range(1, len(numbers) + 1))
    assert asked(label(bag, [])) == []


def test_a_bad_answer_is_asked_again_and_an_answer_can_be_undone(label, scene):
    output = label(scene, ["/undo", "/yes", "unknown", "/what", "chiar", "/undo", "chair"])
    for refusal in ("no answer", "no guess", "reserved", "undid teaching 'chiar'"):
        assert refusal in output
    assert Bank().counts() == {"chair": 1}
    assert "1 of" in output
    assert "0 of" in label(scene, [], "--restart", "--picture", "next.png")
    assert Path("next.png").read_bytes().startswith(b"\x89PNG")


def test_an_undone_answer_can_be_redone(label, scene):
    output = label(scene, ["/redo", "chair", "/undo", "/redo"])
    assert "no answer of this run to redo" in output and "1 of" in output
    assert Bank().counts() == {"chair": 1}


def test_an_answer_that_replaces_an_exemplar_can_be_undone(label, scene):
    label(scene, ["chair"] * 100)
    taught = Bank().exemplars()
    assert "undid rejecting 'chair'" in label(scene, ["/no", "/undo"], "--restart")
    assert Bank().exemplars() == taught


def test_adapt_adds_model_labelled_exemplars_that_undo_removes(fspc, shapes, tmp_path):
    (tmp_path / "new").mkdir()
    rng = np.random.default_rng(0)
    for name in ("crate", "ball"):
        fspc("teach", name, f"{name}.npy")
        for number in range(5):
            noisy = np.load(f"{name}.npy") + rng.normal(0, 0.002, (2000, 3))
            np.save(f"new/{name}{number}.npy", noisy)
    taught = Bank().exemplars()
    assert "6 of 10 objects" in fspc("adapt", "new", "--objects").out
    assert Bank().counts(Kind.MODEL_LABELLED) == {"ball": 3, "crate": 3}
    fspc("bank", "undo")
    assert Bank().exemplars() == taught


def test_adapt_takes_the_objects_of_a_bag(fspc, label, bag):
    assert "does not exist" in fspc("adapt", bag).err
    label(bag, ["one", "two"])
    assert fspc("adapt", bag).code == 0
    assert set(Bank().counts(Kind.MODEL_LABELLED)) <= {"one", "two"}
    assert any(each.source == "adapted to walk" for each in Bank().exemplars())


def test_the_ranges_apply_as_in_classify(fspc, label, scene):
    label(scene, ["one"])
    assert "shows no objects" in fspc("label", scene, "--max-range", 0.3).err
    assert "no objects to adapt to" in fspc("adapt", scene, "--min-range", 9).err


def test_a_pole_is_sketched_upright():
    titles, *lines = sketch(np.outer(np.linspace(0, 1, 99), [0, 0, 1])).splitlines()
    assert titles.split() == ["front", "side", "above"]
    assert [line.split() for line in lines] == [["⡇", "⡇", "⠁"]] + [["⡇", "⡇"]] * 11
