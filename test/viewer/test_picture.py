import re
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from fspc_ros.geometry.boxes import fit_box
from fspc_ros.viewer.colors import label_color
from fspc_ros.viewer.picture import save_picture


def room_with_a_crate(label, offset):
    """A closed room, so that the crate shows only if the ceiling and near walls are cut away."""
    cube = np.random.default_rng(0).uniform(-1, 1, (12_000, 3))
    cube /= np.abs(cube).max(axis=1, keepdims=True)
    crate = cube[:3000] * 0.5 + (0, 0, 0.5) + offset
    xyz = np.concatenate(
        [crate, cube * (2, 2, 1.3) + (0, 0, 1.3) + offset, [[np.nan] * 3, [1e9] * 3]]
    )
    return xyz, [
        SimpleNamespace(id=7, label=label, score=0.0, box=fit_box(crate), indices=np.arange(3000))
    ]


@pytest.mark.parametrize(("label", "offset"), [("chair", 0), (r"$\bad{$ 椅子", (5e5, 5e6, 300))])
def test_an_object_shows_in_its_labels_colour(tmp_path, label, offset):
    save_picture(tmp_path / "p.png", *room_with_a_crate(label, offset))
    pixels = np.asarray(Image.open(tmp_path / "p.png").convert("RGB"), float).reshape(-1, 3)
    tint, wanted = pixels - pixels.mean(axis=1, keepdims=True), np.array(label_color(label), float)
    wanted -= wanted.mean()
    assert (tint @ wanted > 0.5 * wanted @ wanted).mean() > 0.01


@pytest.mark.parametrize(
    ("label", "shown", "tag"),
    [
        ("chair", {}, "chair 0%"),
        ("chair", {"show_ids": True}, "#7 chair 0%"),
        ("chair", {"show_ids": True, "show_labels": False}, "#7"),
        ("unknown", {}, "unknown"),
        ("unknown", {"show_ids": True}, "#7"),
    ],
)
def test_a_tag_says_what_was_asked_for(tmp_path, label, shown, tag):
    save_picture(tmp_path / "p.svg", *room_with_a_crate(label, 0), **shown)
    assert re.findall("<!-- (.*) -->", (tmp_path / "p.svg").read_text()) == [tag]


def test_labels_keep_their_colours_from_release_to_release():
    assert label_color("chair") == (219, 118, 17)
    assert len({label_color(f"part {number}") for number in range(20)}) == 20
