"""The package's own names are the whole public API."""

import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import fspc_ros
from fspc_ros.simulation.demo import walk

ROOT = Path(__file__).parents[1]
RELEASED = {
    "config.segmentation": ["SegmentationSettings"],
    "fewshot.bank": ["Bank"],
    "fewshot.teacher": ["Teacher"],
    "io.files": ["read_cloud", "write_cloud"],
    "io.sources": ["scans"],
    "mapping.perception": ["Perception"],
    "simulation": ["scenes", "sensors", "sweethome"],
    "simulation.catalogue": ["Catalogue"],
    "simulation.objects": ["view_object"],
}


@pytest.mark.parametrize("name", fspc_ros.__all__)
def test_every_public_name_imports_and_is_in_the_reference(name):
    assert getattr(fspc_ros, name)
    assert f"`{name}" in (ROOT / "docs/python.md").read_text(encoding="utf-8")


def test_released_import_paths_stay():
    for home, names in RELEASED.items():
        for name in names:
            assert getattr(fspc_ros, name) is getattr(import_module(f"fspc_ros.{home}"), name)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_the_manual_imports_from_the_package_itself(page):
    for home, names in re.findall(
        r"^from (fspc_ros\S*) import (.+)", page.read_text("utf-8"), re.M
    ):
        assert home in ("fspc_ros.srv", "fspc_ros.msg") or (
            home == "fspc_ros" and set(names.split(", ")) <= set(fspc_ros.__all__)
        )


def test_a_detection_gives_its_points_in_the_frame_of_its_box():
    xyz = next(walk(4)).xyz
    detections = fspc_ros.Pipeline(fspc_ros.FewShotClassifier()).process(xyz)
    assert detections
    for found in detections:
        assert found.box.distance(found.cloud_points).max() < 1e-3
        own = xyz.reshape(-1, 3)[found.indices]
        assert np.linalg.norm(own - found.cloud_points[7], axis=1).min() < 1e-4
