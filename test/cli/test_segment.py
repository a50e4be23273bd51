import shutil

import numpy as np

from fspc_ros.io.files import read_cloud, write_cloud
from fspc_ros.simulation.demo import walk


def test_segment_writes_each_object_in_its_own_colour(fspc, scene, tmp_path):
    outcome = fspc("segment", scene, "-o", "out.ply", "--picture", "out.png", "--json")
    objects = outcome.records[0]["objects"]
    cloud = read_cloud(tmp_path / "out.ply")
    ids = cloud.fields["object_id"]
    assert [(ids == found["id"]).sum() for found in objects] == [o["points"] for o in objects]
    assert len(np.unique(cloud.colors[ids > 0], axis=0)) == len(objects) > 1
    assert (tmp_path / "out.png").stat().st_size > 10_000
    named = fspc("classify", scene, "--json").records[0]["objects"]
    assert [(o["id"], o["center"]) for o in named] == [(o["id"], o["center"]) for o in objects]


def test_segment_picks_a_cloud_of_a_bag(fspc, bag):
    assert "objects, frame camera" in fspc("segment", bag, "--index", 5).out
    beyond = fspc("segment", bag, "--index", 6)
    assert beyond.code == 1
    assert "only 6" in beyond.err


def test_a_folder_stands_for_its_one_input(fspc, scene, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(scene, "in/a.npy")
    assert fspc("segment", "in", "-o", "out.ply").code == 0
    assert read_cloud("out.ply").fields["object_id"].max() > 0
    shutil.copy(scene, "in/b.npy")
    assert "holds 2 bags or files" in fspc("segment", "in").err


def test_evaluate_segments_scores_a_labelled_scan(fspc, scene, tmp_path):
    view = next(walk())
    fields = {"instance": view.object_ids.ravel().astype(np.int32)}
    write_cloud(tmp_path / "truth.ply", view.xyz.reshape(-1, 3), None, fields)
    outcome = fspc("evaluate", "segments", "truth.ply", "--report", "report.html")
    name, objects, _, f1, *_ = outcome.out.splitlines()[-1].split()
    assert name == "all"
    assert int(objects) > 1
    assert float(f1) > 60
    assert "<img" in (tmp_path / "report.html").read_text()
    assert "no `instance` field" in fspc("evaluate", "segments", scene).err
