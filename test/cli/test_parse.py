"""`fspc parse`, `fspc cluster` and `fspc evaluate points`."""

import json
from pathlib import Path

import numpy as np
import pytest

from fspc_ros.evaluation.points.simulated_rooms import simulated_rooms
from fspc_ros.io.files import read_cloud, write_cloud

MAP_ORIGIN = np.array([512_000.0, 6_123_000.0, 200.0])


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    """0.ply, 1.ply and 2.las in map coordinates, with labels, instances and a legend."""
    folder, dataset = tmp_path_factory.mktemp("rooms"), simulated_rooms(3, points=8000)
    names = dataset.names | {5: "<b>[red]$\\chair$"}
    for name, room in zip(("0.ply", "1.ply", "2.las"), dataset.rooms, strict=True):
        fields = {"label": room.labels, "instance": room.instances}
        write_cloud(folder / name, (room.xyz + MAP_ORIGIN).round(3), fields=fields)
        (folder / f"{name}.classes.json").write_text(json.dumps({"label": names}))
    return folder


def test_train_then_label_with_exact_coordinates(fspc, rooms):
    trained = fspc(
        *("parse", "--train", rooms, "--validate", rooms / "2.las", "--model", "m.safetensors"),
        *("--method", "forest", "--trees", 5, "--report", "training.html"),
    )
    assert "trained on 2 room(s)" in trained.out
    assert "Validation: mIoU" in trained.out
    assert "<b>[red]$\\chair$" in trained.out
    assert "Feature importances" in Path("training.html").read_text()
    assert "<b>" not in Path("training.html").read_text()

    records = fspc("parse", rooms, "--model", "m.safetensors", "-o", "out.las", "--json").records
    assert [record["accuracy"] > 50 for record in records[:2]] == [True, True]
    for name, record in (("0.ply", records[0]), ("2.las", records[2])):
        before, after = read_cloud(rooms / name), read_cloud(f"out/{name}.las")
        np.testing.assert_allclose(after.xyz, before.xyz, rtol=0, atol=1e-8)
        np.testing.assert_array_equal(after.fields["label"], before.fields["label"])
        legend = json.loads(Path(f"out/{name}.las.classes.json").read_text())
        assert legend["label"]["0"] == legend["predicted_label"]["0"] == "floor"
        right = after.fields["predicted_label"] == after.fields["label"]
        assert 100 * right.mean() == pytest.approx(record["accuracy"])


def test_without_training_the_output_can_be_trained_on(fspc, rooms):
    xyz = read_cloud(rooms / "0.ply").xyz
    np.save("scan.npy", xyz)
    outcome = fspc("parse", "scan.npy", "-o", "a.ply", "--picture", "a.png", "--report", "a.html")
    labelled = read_cloud("a.ply")
    np.testing.assert_array_equal(labelled.xyz, xyz)
    assert set(labelled.fields) == {"scalar_label", "scalar_instance", "scalar_confidence"}
    assert "floor" in outcome.out
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert Path("a.html").read_text().count("<img") == 2
    assert "floor" in fspc("parse", "--train", "a.ply", "--model", "m", "--trees", 3).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--train",), "needs --model"),
        (("--train", "--model", "scan.npy"), "will not be written over"),
        (("--train", "--model", "m"), "no room to train on has labels"),
        (("--trees", 5), "--trees has no use without --train"),
        (("--model", "missing"), "no model file"),
        (("--model", "scan.npy"), "not a readable safetensors file"),
        (("-o", "out.txt"), "must end in .ply"),
        ((), "too few finite points"),
    ],
)
def test_mistakes_are_explained(fspc, arguments, message):
    np.save("scan.npy", np.full((5, 3), np.nan))
    outcome = fspc("parse", "scan.npy", *arguments)
    assert outcome.code == 1
    assert message in outcome.err
    assert np.load("scan.npy").shape == (5, 3)


def test_an_input_is_never_written_over(fspc, rooms):
    assert "is an input" in fspc("parse", rooms / "0.ply", "-o", rooms / "0.ply").err


def test_cluster_scores_every_variant_beside_the_segmenter(fspc, rooms):
    arguments = ("--compare", "--clusters", 6, "--sample", 500, "-o", "c.ply", "--report", "c.html")
    (scores,) = fspc("cluster", rooms / "0.ply", *arguments, "--json").records
    assert list(scores) == ["unlabelled", "classes", "instances"]
    instances = scores["instances"]
    assert len(instances) == 12 + 4 + 1
    assert instances["our segmenter"]["AMI"] > instances["K-means, raw"]["AMI"]
    assert (
        instances["GMM, normalised, split"]["clusters"] > instances["GMM, normalised"]["clusters"]
    )
    assert len(np.unique(read_cloud("c.ply").fields["scalar_cluster"])) == 6
    assert "Davies-Bouldin" in Path("c.html").read_text()


def test_evaluate_compares_methods_on_unseen_rooms(fspc, rooms):
    arguments = ("--trees", 3, "--cluster-labels", "--sparse", 300, "--report", "r.html")
    lines = fspc("evaluate", "points", rooms, *arguments).out.splitlines()
    assert lines[0] == "2 rooms to train on with 300 labels each, 1 to test on"
    rows = {line.rsplit(maxsplit=4)[0].strip(): float(line.split()[-3]) for line in lines[3:]}
    assert list(rows) == ["patches", "forest", "forest on cluster labels"]
    assert rows["patches"] > rows["forest"]
    assert Path("r.html").read_text().count("Mean IoU") == 3
