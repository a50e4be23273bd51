import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from demo.bag_writer import write_bag
from fspc_ros.geometry.transforms import transform
from fspc_ros.io.cloud import Scan
from fspc_ros.io.files import read_cloud, write_cloud


def test_a_file_gives_a_table_and_a_hint_to_teach(fspc, scene):
    (record,) = fspc("classify", scene, "--json").records
    outcome = fspc("classify", scene)
    assert len(record["objects"]) == outcome.out.count("unknown") >= 2
    assert "fspc teach" in outcome.err
    assert not Path(".ros").exists()


def test_picture_and_labelled_cloud_match_the_objects(fspc, scene):
    outcome = fspc("classify", scene, "--json", "--picture", "a/p.png", "--labelled", "a/l.ply")
    ids = read_cloud("a/l.ply").fields["object_id"]
    for found in outcome.records[0]["objects"]:
        assert (ids == found["id"]).sum() == found["points"]
    assert np.asarray(Image.open("a/p.png")).std() > 10


def test_map_coordinates_stay_exact(fspc, walk_scans):
    scan, offset = walk_scans[0], (512_000.0, 5_403_000.0, 300.0)
    xyz = scan.xyz[np.isfinite(scan.xyz).all(axis=-1)] @ scan.pose[:3, :3].T + offset
    write_cloud("utm.las", xyz.round(3), fields={"intensity": np.full(len(xyz), 9)})
    (record,) = fspc("classify", "utm.las", "--json", "--labelled", "l.laz").records
    assert record["up"] == [0, 0, 1]
    assert np.abs(np.subtract(record["objects"][0]["center"], offset)).max() < 8
    assert_array_equal(read_cloud("l.laz").xyz, read_cloud("utm.las").xyz)
    assert set(read_cloud("l.laz").fields["intensity"]) == {9}


def test_millimetres_are_explained_and_can_be_declared(fspc, scene):
    np.save("mm.npy", np.load(scene).astype(float) * 1000)
    assert "--unit" in fspc("classify", "mm.npy").err
    (ours,), (wanted,) = (
        fspc("classify", *arguments, "--json").records
        for arguments in (("mm.npy", "--unit", "mm"), (scene,))
    )
    assert_allclose(
        [o["center"] for o in ours["objects"]], [o["center"] for o in wanted["objects"]], atol=0.02
    )


def test_a_bag_gives_a_line_a_cloud_and_then_its_map(fspc, bag):
    records = fspc("classify", bag, "--json", "--map", "m.json", "--labelled", "l.ply").records
    assert [(r["cloud"], r["frame_id"]) for r in records] == [(i, "map") for i in range(6)]
    ids = [found["id"] for found in records[-1]["map"]]
    assert max(found["sightings"] for found in records[-1]["map"]) == 6
    assert [found["id"] for found in json.loads(Path("m.json").read_text())["objects"]] == ids
    cloud = read_cloud("l.ply")
    assert set(cloud.fields["object_id"]) == {-1, *ids}
    assert abs(np.quantile(cloud.xyz[:, 2], 0.05)) < 0.1
    assert f"{len(ids)} objects in the map of 6 clouds" in fspc("classify", bag).out


def test_a_bag_of_clouds_in_the_map_frame_keeps_its_far_points(fspc, walk_scans):
    xyz = transform(walk_scans[0].pose, walk_scans[0].xyz.reshape(-1, 3)) + np.array([80, 0, 0])
    write_bag("registered", [Scan(xyz, stamp=1, frame_id="map")])
    (record,) = fspc("classify", "registered", "--json", "-o", "l.ply").records
    ids = read_cloud("l.ply").fields["object_id"]
    assert (
        [(ids == o["id"]).sum() for o in record["map"]]
        == [o["points"] for o in record["objects"]]
        != []
    )


def test_a_bag_without_tf_is_tracked_in_the_sensors_frame(fspc, walk_scans):
    write_bag("still", [replace(scan, pose=None) for scan in walk_scans[:3]])
    outcome = fspc("classify", "still", "--picture", "p.jpg")
    assert "in the last of 3 clouds" in outcome.out and "frame camera" in outcome.out
    assert Path("p.jpg").exists()


@pytest.mark.parametrize(
    "dirt",
    [
        np.zeros((30_000, 3)),
        np.repeat([[np.nan] * 3, [np.inf] * 3, [-np.inf] * 3], 30_000, axis=0),
        np.array([[1e9, 0, 0], [0, 3e38, 0]]),
    ],
    ids=["missed returns", "non-finite", "very distant"],
)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_sensors_dirt_and_precision_change_no_object(fspc, scene, dirt, dtype):
    np.save("dirty.npy", np.concatenate([np.load(scene).reshape(-1, 3), dirt]).astype(dtype))
    clean, dirty = fspc("classify", scene, "dirty.npy", "--json").records
    assert dirty["objects"] == clean["objects"] != []


def test_empty_clouds_in_a_bag_keep_their_line_and_stamp(fspc, walk_scans):
    empties = [np.empty((0, 3)), np.full((4, 4, 3), np.nan)]
    write_bag("gaps", [*(Scan(xyz, stamp=i + 1) for i, xyz in enumerate(empties)), walk_scans[0]])
    records = fspc("classify", "gaps", "--json").records
    assert [(r["stamp"], bool(r["objects"])) for r in records] == [
        (1, False),
        (2, False),
        (100, True),
    ]


def test_a_link_is_read_by_its_own_name(fspc, scene):
    shutil.copy(scene, "0a1b2c")
    Path("linked.npy").symlink_to("0a1b2c")
    (record,) = fspc("classify", "linked.npy", "--json").records
    assert record["source"].endswith("linked.npy")
    assert record["objects"]


def test_one_bad_file_does_not_stop_a_folder(fspc, scene):
    Path("in/deep").mkdir(parents=True)
    Path("in/a.pcd").write_text("not a cloud")
    shutil.copy(scene, "in/b.npy")
    shutil.copy(scene, "in/deep/b.npy")
    outcome = fspc("classify", "in", "--json", "--labelled", "out.ply")
    bad, first, second = outcome.records
    assert outcome.code == 1 and "no PCD header" in bad["error"]
    assert first["objects"] == second["objects"]
    assert Path("out/b.npy.ply").exists() and Path("out/deep/b.npy.ply").exists()


@pytest.mark.parametrize("xyz", [np.empty((0, 3)), np.full((9, 3), np.nan), np.ones((1, 3))])
def test_a_cloud_with_nothing_in_it_says_so(fspc, xyz):
    np.save("a.npy", xyz)
    outcome = fspc("classify", "a.npy", "--json", "--picture", "p.png", "--labelled", "l.ply")
    assert (outcome.code, outcome.records[0]["objects"]) == (0, [])
    assert "no objects" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--bank", "typo.db"), "typo.db does not exist"),
        (("--labelled", "a.ply"), "is an input"),
        (("--picture", "p.doc"), ".png"),
        (("--map", "m.json"), "needs a bag"),
        (("--whole", "--map", "m.json"), "no use with --whole"),
        (("--min-range", 3, "--max-range", 2), "below max_range"),
        (("--device", "gpu"), "auto, cpu, cuda or cuda:N"),
        (("--up", 0, 0, 0), "up must be"),
    ],
)
def test_mistakes_are_named(fspc, arguments, cause):
    write_cloud("a.ply", np.eye(3))
    outcome = fspc("classify", "a.ply", *arguments)
    assert outcome.code == 1 and cause in outcome.err


@pytest.mark.parametrize("kind", ["scene", "bag"])
def test_min_score_decides_which_guesses_become_labels(fspc, shapes, kind, request):
    source = request.getfixturevalue(kind)
    fspc("teach", "crate", "crate.npy")
    fspc("teach", "ball", "ball.npy")
    doubtful, bold = (
        fspc("classify", source, "--json", "--min-score", least).records[-1]["objects"]
        for least in (1, 0)
    )
    assert {found["label"] for found in doubtful} == {"unknown"}
    assert [found["hypotheses"] for found in doubtful] == [found["hypotheses"] for found in bold]
    for found in bold:
        assert {"label": found["label"], "score": found["score"]} in found["hypotheses"]
    assert fspc("classify", source, "--min-score", 50).code == 2


def test_a_whole_object_has_its_label_first_among_its_hypotheses(fspc, shapes):
    fspc("teach", "crate", "crate.npy")
    fspc("teach", "ball", "ball.npy")
    (found,) = fspc("classify", "ball.npy", "--whole", "--json").records[0]["objects"]
    assert [each["label"] for each in found["hypotheses"]] == ["ball", "crate"]
    assert found["hypotheses"][0] == {"label": "ball", "score": found["score"]}
