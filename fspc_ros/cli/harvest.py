"""The unlabelled objects of recordings and scenes, for `fspc adapt` and `fspc label`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fspc_ros.cli.console import track
from fspc_ros.cli.recognition import Recognition
from fspc_ros.errors import InputError
from fspc_ros.io.sources import count_scans, is_bag

MAX_OBJECTS = 2000  # of one recording; beyond that, the briefest seen give way


@dataclass(frozen=True, eq=False)
class Sighted:
    views: list[np.ndarray]  # each (n, 3) with z up, the best first
    whereabouts: str


def harvest(recognition: Recognition, source: Path) -> Iterator[Sighted]:
    """Each object once: a bag's are followed from frame to frame, as the node would."""
    if is_bag(source):
        yield from _follow(recognition, source)
        return
    scan = next(recognition.scans(source))
    for found in recognition.pipeline().process(scan.xyz, scan.up):
        yield Sighted([found.points], _position(found.box.center))


def _follow(recognition: Recognition, bag: Path) -> Iterator[Sighted]:
    seen: dict[int, tuple[int, Sighted]] = {}
    scans = track(recognition.scans(bag), bag.name, count_scans(bag, recognition.topic))
    start = None
    with recognition.perception() as perception:
        for scan in scans:
            start = scan.stamp if start is None else start
            view = perception.process(scan)
            for found in view.visible:
                place = f"{_position(found.box.center)} in {view.frame_id}"
                when = f"{place}, last seen {scan.stamp - start:.1f} s in"
                seen[found.id] = found.sightings, Sighted(perception.views(found.id), when)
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


def _position(centre: np.ndarray) -> str:
    return "at ({:.2f}, {:.2f}, {:.2f})".format(*centre)
