"""The demo's simulated recording, and its picture of the map."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from fspc_ros.geometry.boxes import Box
from fspc_ros.geometry.transforms import pose_from, transform
from fspc_ros.io.bag_writer import write_bag
from fspc_ros.io.cloud import Scan
from fspc_ros.io.sources import count_scans, scans
from fspc_ros.simulation.demo import walk
from fspc_ros.simulation.labels import CLASSES
from fspc_ros.viewer.picture import save_picture

_FRAMES, _RATE = 120, 20.0
_PICTURE_POINTS = 400_000


@dataclass(frozen=True, eq=False)
class Thing:
    """What the simulator put in the room."""

    kind: str
    middle: np.ndarray  # Of the points seen, in the map.


def write_walk(path: Path) -> list[Thing]:
    """Write the walk as a bag. Returns the objects, in the order in which it meets them."""
    kinds: dict[int, str] = {}
    seen: dict[int, list[np.ndarray]] = {}

    def record() -> Iterator[Scan]:
        for index, capture in enumerate(walk(_FRAMES)):
            for number in np.unique(capture.object_ids[capture.object_ids >= 0]).tolist():
                own = capture.object_ids == number
                kinds[number] = CLASSES[capture.classes[own][0]]
                seen.setdefault(number, []).append(transform(capture.pose, capture.xyz[own][::20]))
            yield Scan(capture.xyz, "", 1 + index / _RATE, "camera_optical_frame", capture.pose)

    write_bag(path, record())
    return [Thing(kinds[number], np.concatenate(seen[number]).mean(axis=0)) for number in seen]


def box_of(found: Any) -> Box:
    """Of a MapObject."""
    at, turn, size = found.pose.position, found.pose.orientation, found.size
    pose = pose_from((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))
    return Box(pose[:3, 3], np.array([size.x, size.y, size.z]), pose[:3, :3])


def save_map_picture(path: Path, bag: Path, topic: str | None, answer: Any) -> None:
    """Draw the answer of `find_objects` over the bag's points."""
    xyz = _points_in(answer.header.frame_id, bag, topic)
    boxes = [box_of(found) for found in answer.objects]
    objects = [
        SimpleNamespace(
            box=box,
            label=found.label,
            score=found.score,
            indices=_inside(box, xyz),
        )
        for found, box in zip(answer.objects, boxes, strict=True)
    ]
    save_picture(path, xyz, objects, boxes[0].rotation[:, 2] if boxes else (0.0, 0.0, 1.0))


def _inside(box: Box, xyz: np.ndarray) -> np.ndarray:
    """Indices of the points in a box that is lifted a little, off the floor under it."""
    return np.flatnonzero(box.distance(xyz - 0.05 * box.size[2] * box.rotation[:, 2]) == 0)


def _points_in(frame: str, bag: Path, topic: str | None) -> np.ndarray:
    """A sample of every cloud if `frame` is the bag's fixed frame, or else the last cloud."""
    rng, share = np.random.default_rng(0), _PICTURE_POINTS // count_scans(bag, topic) + 1
    parts = []
    for scan in scans(bag, topic):
        xyz = scan.xyz.reshape(-1, 3)
        xyz = xyz[np.isfinite(xyz).all(axis=1)]
        if scan.pose is None or scan.fixed_frame != frame:
            parts = [xyz]
        elif len(xyz):
            parts.append(transform(scan.pose, xyz[rng.integers(len(xyz), size=share)]))
    return np.concatenate([np.empty((0, 3)), *parts])
