import numpy as np
import pytest

from fspc_ros import FewShotClassifier
from fspc_ros.features.encoder import Encoder
from fspc_ros.io.models import load_model
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.objects import view_object
from fspc_ros.training import loop

KINDS = ("chair", "mug", "door")
BRIEF = ("--steps", 8, "--batch", 8, "--device", "cpu")


def draw(kind, rng):
    return view_object(Catalogue().draw(kind, rng), rng, "complete")


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    for kind in KINDS:
        (tmp_path / "data" / kind).mkdir(parents=True)
        for number in range(3):
            np.save(tmp_path / "data" / kind / f"{number}.npy", draw(kind, rng))
    return tmp_path / "data"


def training_record(path):
    return load_model(path, "encoder")[1]["training"]


def test_a_fine_tuned_model_serves_the_classifier(fspc, folder, tmp_path):
    outcome = fspc("train", folder, "-o", "models/mine.safetensors", *BRIEF)
    assert outcome.code == 0, outcome.err
    written = sorted(path.name for path in (tmp_path / "models").iterdir())
    assert written == ["mine.curves.png", "mine.safetensors"]
    rng = np.random.default_rng(1)
    classifier = FewShotClassifier("models/mine.safetensors", reject_unknown=False)
    assert classifier.encoder.fingerprint != Encoder().fingerprint
    classifier.fit([draw(kind, rng) for kind in KINDS * 3], KINDS * 3)
    assert list(classifier.predict([draw(kind, rng) for kind in KINDS])) == list(KINDS)
    classifier = FewShotClassifier("models/mine.safetensors")
    classifier.fit([draw(kind, rng) for kind in KINDS * 3], KINDS * 3)
    strangers = classifier.predict([draw(kind, rng) for kind in ("bed", "hammer", "plant") * 4])
    assert np.mean(np.asarray(strangers) == "unknown") > 0.7


def test_a_stopped_run_is_kept_and_resumes_to_the_same_file(fspc, folder, tmp_path, monkeypatch):
    command = ("train", folder, "--from", "cells", *BRIEF, "-o")
    assert fspc(*command, "whole.safetensors").code == 0
    assert "no unfinished run" in fspc(*command, "parts.safetensors", "--resume").err
    with monkeypatch.context() as patch:
        schedule = loop._schedule

        def press_control_c_halfway(done):
            if done > 0.5:
                raise KeyboardInterrupt
            return schedule(done)

        patch.setattr(loop, "_schedule", press_control_c_halfway)
        assert fspc(*command, "parts.safetensors").code != 0
    assert "add --resume" in fspc(*command, "parts.safetensors").err
    assert fspc(*command, "parts.safetensors", "--resume").code == 0
    whole, parts = (tmp_path / f"{name}.safetensors" for name in ("whole", "parts"))
    assert whole.read_bytes() == parts.read_bytes()


def test_the_published_pointnet_trains_on_modelnets_layout(fspc, tmp_path):
    rng = np.random.default_rng(0)
    for kind in KINDS[:2]:
        for name in ("train/a.off", "train/b.off", "test/c.off"):
            corners = 300 * Catalogue().draw(kind, rng).triangles.reshape(-1, 3)
            # Many of ModelNet's files lack the line break after OFF.
            lines = [f"OFF{len(corners)} {len(corners) // 3} 0"]
            lines += [f"{x} {y} {z}" for x, y, z in corners]
            lines += [f"3 {i} {i + 1} {i + 2}" for i in range(0, len(corners), 3)]
            path = tmp_path / "net" / kind / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n".join(lines))
    command = ("train", "net", "--from", "published", "--steps", 1, "-o", "net.safetensors")
    assert "--no-size" in fspc(*command).err
    outcome = fspc(*command, "--no-size")
    assert outcome.code == 0, outcome.err
    assert training_record("net.safetensors")["objects"] == 4
    encoder = Encoder("net.safetensors")
    features = encoder.encode([draw("chair", rng), np.ones((1, 3))])
    assert features.shape == (2, 1024 + encoder.size_columns)
    assert np.isfinite(features).all()


@pytest.mark.parametrize(
    ("pattern", "message"), [("[cd]*/*.npy", "two or more classes"), ("*/[12].npy", "add more")]
)
def test_too_little_data_is_refused(fspc, folder, pattern, message):
    for path in folder.glob(pattern):
        path.unlink()
        if not any(path.parent.iterdir()):
            path.parent.rmdir()
    assert message in fspc("train", folder, "-o", "mine.safetensors").err


def test_a_damaged_file_is_named(fspc, folder):
    (folder / "mug" / "1.npy").write_bytes(b"not an array")
    assert "1.npy" in fspc("train", folder, "--steps", 1, "-o", "mine.safetensors").err
