from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from demo.bag_writer import write_bag
from fspc_ros.fewshot.bank import Bank
from fspc_ros.io.cloud import Scan
from fspc_ros.io.files import read_cloud


def largest(objects):
    return max(objects, key=lambda found: np.prod(found["size"]))


def test_object_files_are_taught_and_then_named(fspc, shapes):
    assert "0.60 x 0.40 x 0.30 m" in fspc("teach", "[red]crate[/]", "crate.npy").out
    fspc("teach", "ball", "ball.npy")
    assert "0 new" in fspc("teach", "ball", "ball.npy").out
    np.save("moved.npy", np.load("crate.npy")[:, [1, 0, 2]] * (-1, 1, 1) + (3, 4, 5))
    assert "[red]crate[/]" in fspc("classify", "moved.npy", "--whole").out


def test_up_and_unit_stand_an_object_upright_in_metres(fspc, shapes):
    np.save("cad.npy", np.load("crate.npy")[:, [0, 2, 1]] * 1000)
    assert "--unit" in fspc("teach", "crate", "cad.npy").err
    fspc("teach", "crate", "cad.npy", "--unit", "mm", "--up", 0, 1, 0)
    assert_allclose(np.ptp(Bank().points(1), axis=0), (0.6, 0.4, 0.3), atol=1e-3)


def test_an_object_in_an_optical_frame_is_not_taught_lying_down(fspc, shapes):
    write_bag("crate", [Scan(np.load("crate.npy")[:, [0, 2, 1]], frame_id="rgb_optical_frame")])
    assert "0.60 x 0.40 x 0.30 m" in fspc("teach", "crate", "crate").out


@pytest.mark.parametrize("source", ["scene", "bag"])
@pytest.mark.parametrize("by_point", [False, True])
def test_a_picked_object_is_named_afterwards(fspc, request, source, by_point):
    path = request.getfixturevalue(source)
    found = largest(fspc("classify", path, "--json", "--labelled", "l.ply").records[-1]["objects"])
    cloud = read_cloud("l.ply")
    surface = cloud.xyz[cloud.fields["object_id"] == found["id"]]
    click = surface[np.linalg.norm(surface - surface.mean(axis=0), axis=1).argmin()]
    pick = ("--at", *click) if by_point else ("--object", found["id"])
    assert f"object {found['id']} of" in fspc("teach", "desk", path, *pick, "--bank", "b.db").out
    after = fspc("classify", path, "--json", "--bank", "b.db").records[-1]
    assert largest(after["objects"])["label"] == "desk"


def test_a_refusal_teaches_nothing(fspc, shapes, scene, bag):
    Path("dot.xyz").write_text("1 2 3\n")
    for arguments, cause in [
        (("a", "crate.npy", "dot.xyz"), "dot.xyz: an exemplar needs"),
        (("unknown", "crate.npy"), "reserved"),
        (("a", bag), "pick an object"),
        (("a", scene), "pick an object"),
        (("a", scene, "--object", 999), "no object 999"),
        (("a", scene, "--at", 50, 0, 0), "m away"),
        (("a", scene, "crate.npy", "--object", 1), "one scene"),
    ]:
        outcome = fspc("teach", *arguments)
        assert outcome.code == 1 and cause in outcome.err
    assert not len(Bank())
