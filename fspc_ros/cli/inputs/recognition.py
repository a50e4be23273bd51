"""The objects of one input, found in the same way for `classify` and for `teach`."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fspc_ros.cli.options import given
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.fewshot.bank import Bank
from fspc_ros.geometry.transforms import upright_rotation
from fspc_ros.io.cloud import METRES_PER_UNIT, Scan
from fspc_ros.io.sources import find_sources, is_bag, scans
from fspc_ros.mapping.emptiness import why_empty
from fspc_ros.mapping.snapshot import Snapshot, TrackedObject

# These bring the networks with them, which neither a Dask client nor a plain `teach` needs.
if TYPE_CHECKING:
    from fspc_ros.fewshot.teacher import Teacher
    from fspc_ros.mapping.perception import Perception
    from fspc_ros.pipeline import Pipeline

_log = logging.getLogger(__name__)


def absolute(path: Path | None) -> Path | None:
    """For a worker, which has a working folder of its own."""
    return path and path.absolute()


def object_rotation(scan: Scan) -> np.ndarray:
    """Stands a lone object upright. Without a scene to tell up, the sensor is taken as level."""
    level = (0, -1, 0) if "optical" in scan.frame_id else (0, 0, 1)
    return upright_rotation(level if scan.up is None else scan.up)


def segmentation_settings(preset: str, **overrides: float | None) -> SegmentationSettings:
    """The preset's settings, with those that the user gave in their place."""
    return SegmentationSettings(**given(preset=preset, **overrides))


def scans_as_told(
    source: Path,
    topic: str | None,
    fixed_frame: str | None,
    up: tuple[float, float, float] | None,
    unit: str,
    camera_info: str | None = None,
    check_gravity: bool = True,
) -> Iterator[Scan]:
    """In metres, and with the user's `up` in the place of the input's own."""
    for each in find_sources(source):
        if is_bag(each):
            # The default of metres leaves a 16-bit image its millimetres.
            depth_unit, check = "auto" if unit == "m" else unit, check_gravity and up is None
            found = _bag_scans(each, topic, fixed_frame, camera_info, depth_unit, check)
        else:
            found = (_in_metres(scan, unit) for scan in scans(each))
        yield from (scan if up is None else replace(scan, up=np.array(up)) for scan in found)


def _bag_scans(path: Path, *choices: Any) -> Iterator[Scan]:
    from fspc_ros.io.bags.reader import Bag
    from fspc_ros.io.bags.scans import BagScans

    with Bag(path) as bag:
        yield from BagScans(bag, *choices)


def _in_metres(scan: Scan, unit: str) -> Scan:
    return scan if unit == "m" else replace(scan, xyz=scan.xyz * METRES_PER_UNIT[unit])


def warn_if_empty(source: Path, scan: Scan, view: Snapshot, settings: SegmentationSettings) -> None:
    if not view.objects:
        _log.warning(
            f"{source}: no objects: {why_empty(scan.xyz, view.kept_points, settings)}. Check "
            "--preset, --min-range, --max-range, --voxel-size, --up and --unit. If the "
            "cloud is one object, use `fspc classify --whole`."
        )


@dataclass(frozen=True)
class Recognition:
    """The user's choices. It pickles, so that a worker can do what this process would."""

    bank: Path
    segmentation: SegmentationSettings
    model: Path | None = None
    device: str = "auto"
    topic: str | None = None
    fixed_frame: str | None = None
    up: tuple[float, float, float] | None = None
    unit: str = "m"
    camera_info: str | None = None
    check_gravity: bool = True

    def scans(self, source: Path) -> Iterator[Scan]:
        return scans_as_told(
            source,
            self.topic,
            self.fixed_frame,
            self.up,
            self.unit,
            self.camera_info,
            self.check_gravity,
        )

    def pipeline(self) -> "Pipeline":
        """For files. It keeps no state, so one serves them all."""
        return _pipeline(self, Bank(self.bank).revision())

    def look(self, scan: Scan) -> Snapshot:
        """The objects of a cloud by itself, with ids from 1."""
        frame = self.pipeline().analyse(scan.xyz, scan.up)
        objects = [
            TrackedObject(number, d.label, d.score, d.box, d.indices, stamp=scan.stamp)
            for number, d in enumerate(frame.detections, 1)
        ]
        return Snapshot(
            objects, scan.frame_id, up=frame.up, scan=scan, kept_points=frame.kept_points
        )

    @contextmanager
    def perception(self) -> Iterator["Perception"]:
        """For one bag: the node's own loop, with an empty map."""
        from fspc_ros.mapping.perception import Perception

        teacher = self.teacher()
        with closing(teacher.classifier):
            yield Perception(teacher, self.segmentation)

    def teacher(self) -> "Teacher":
        from fspc_ros.fewshot.classifier import FewShotClassifier
        from fspc_ros.fewshot.teacher import Teacher

        return Teacher(Bank(self.bank), FewShotClassifier(self.model, device=self.device))


@lru_cache(maxsize=1)
def _pipeline(recognition: Recognition, bank_revision: int) -> "Pipeline":
    from fspc_ros.pipeline import Pipeline

    return Pipeline(recognition.teacher().classifier, settings=recognition.segmentation)
