"""The unlabelled objects of recordings and scenes, for `fspc adapt` and `fspc label`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fspc_ros.cli.console import track
from fspc_ros.cli.inputs.recognition import Recognition
from fspc_ros.errors import InputError
from fspc_ros.geometry.transforms import upright_rotation
from fspc_ros.io.sources import count_scans, is_bag

_SCENE_POINTS = 12_000
_SCENE_MARGIN = 1.2  # metres
MAX_OBJECTS = 1000  # of one recording; beyond that, the briefest seen give way


@dataclass(frozen=True, eq=False)
class Sighted:
    views: list[np.ndarray]  # each (n, 3) with z up, the best first
    whereabouts: str
    scene: np.ndarray  # (m, 4) the sensor's view around it: x, y, z up, and 1 on the object


def harvest(recognition: Recognition, source: Path) -> Iterator[Sighted]:
    """Each object once: a bag's are followed from frame to frame, as the node would."""
    if is_bag(source):
        yield from _follow(recognition, source)
        return
    scan = next(recognition.scans(source))
    frame = recognition.pipeline().analyse(scan.xyz, scan.up)
    for found in frame.detections:
        scene = _scene(scan.xyz, found.indices, frame.up)
        yield Sighted([found.points], _position(found.box.center), scene)


def _follow(recognition: Recognition, bag: Path) -> Iterator[Sighted]:
    seen: dict[int, tuple[int, Sighted]] = {}
    scans = track(recognition.scans(bag), bag.name, count_scans(bag, recognition.topic))
    shown: dict[int, int] = {}  # points of each object in the frame that its scene is from
    start = None
    with recognition.perception() as perception:
        for scan in scans:
            start = scan.stamp if start is None else start
            view = perception.process(scan)
            up = view.up @ scan.pose[:3, :3] if scan.pose is not None else view.up
            for found in view.visible:
                if not len(found.indices):
                    continue
                # The first sighting may be a sliver at the image's edge: take a fuller one.
                due = found.id not in seen or len(found.indices) > 1.3 * shown[found.id]
                shown[found.id] = len(found.indices) if due else shown[found.id]
                scene = _scene(scan.xyz, found.indices, up) if due else seen[found.id][1].scene
                place = f"{_position(found.box.center)} in {view.frame_id}"
                when = f"{place}, last seen {scan.stamp - start:.1f} s in"
                seen[found.id] = found.sightings, Sighted(perception.views(found.id), when, scene)
            if len(seen) > 2 * MAX_OBJECTS:
                seen = dict(_longest_seen(seen))
        for number in list(seen):
            with suppress(InputError):  # it has left the map, and still counts
                if perception.object(number).id != number:  # it turned out to be part of another
                    del seen[number]
    # A flicker of the segmenter is not worth a question, unless the recording is as short.
    enough = min(3, max((sightings for sightings, _ in seen.values()), default=0))
    return (found for _, (sightings, found) in _longest_seen(seen) if sightings >= enough)


def _longest_seen(seen: dict[int, tuple[int, Sighted]]) -> list[tuple[int, tuple[int, Sighted]]]:
    return sorted(seen.items(), key=lambda item: -item[1][0])[:MAX_OBJECTS]


def _scene(xyz: np.ndarray, indices: np.ndarray, up: np.ndarray) -> np.ndarray:
    xyz, rng = xyz.reshape(-1, 3), np.random.default_rng(0)
    centre = xyz[indices].mean(axis=0)
    reach = np.linalg.norm(np.ptp(xyz[indices], axis=0)) / 2 + _SCENE_MARGIN
    rows = np.flatnonzero(np.linalg.norm(xyz - centre, axis=1) < reach)
    rows = np.union1d(rng.permutation(rows)[:_SCENE_POINTS], indices[:1])
    # The origin stays on the sensor's side, where a picture's camera stands, but comes near.
    offset = centre * (1 - 2 * reach / max(np.linalg.norm(centre), 2 * reach))
    points = (xyz[rows] - offset) @ upright_rotation(up).T
    return np.column_stack([points, np.isin(rows, indices)]).astype(np.float32)


def _position(centre: np.ndarray) -> str:
    return "at ({:.2f}, {:.2f}, {:.2f})".format(*centre)
