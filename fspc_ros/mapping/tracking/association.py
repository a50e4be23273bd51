"""Which segment of a frame is which object of the map, where segments may split and merge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fspc_ros.mapping.tracking.segments import Grid, Segment
from fspc_ros.mapping.tracking.shape import HELD, NEAR, STATES, touch
from fspc_ros.mapping.tracking.sight import EMPTY, SILENT, SURFACE, Sight
from fspc_ros.mapping.tracking.track import Track

_WALKING_SPEED = 2.5  # metres a second
_FARTHEST_MOVE = 2.0  # metres over which an object is taken to be the one that left its place


@dataclass(eq=False, slots=True)
class Sighting:
    """What one frame says of one object."""

    track: Track
    contact: np.ndarray  # from `touch`
    tally: list[int]  # its points in each state
    overlaps: dict[int, int] = field(default_factory=dict)  # cells, by the segment's row
    segment: Segment | None = None  # that is this object
    fit: float = 0.0  # intersection over union with that segment
    jumped: bool = False  # found away from its shape
    pieces: list[Segment] = field(default_factory=list)  # split off it in this frame
    guests: list["Sighting"] = field(default_factory=list)  # merged into it in this frame
    host: "Sighting | None" = None

    @property
    def judged(self) -> int:
        """Its points that nothing hides."""
        tally = self.tally
        return tally[HELD] + tally[NEAR] + tally[SURFACE] + tally[EMPTY] + tally[SILENT]

    def share(self, *states: int) -> float:
        """Of its points in plain sight; 0 if too few are to tell."""
        judged = self.judged
        if judged < max(0.2 * len(self.contact), min(4, len(self.contact))):
            return 0.0
        return sum(self.tally[state] for state in states) / judged


def associate(
    tracks: Sequence[Track], grid: Grid, segments: Sequence[Segment], sight: Sight, now: float
) -> tuple[list[Sighting], list[Segment]]:
    """A sighting for each track, and the segments that are new objects."""
    sightings = _compare(tracks, grid, sight)
    owners = _match_by_overlap(sightings, segments)
    _find_guests(sightings, owners)
    left = [segment for segment in segments if segment.cells and segment.row not in owners]
    left = [segment for segment in left if not _join_as_piece(segment, sightings)]
    return sightings, _match_by_likeness(sightings, left, grid.cell, now)


def _compare(tracks: Sequence[Track], grid: Grid, sight: Sight) -> list[Sighting]:
    overlaps = np.zeros((len(tracks), len(grid.starts) - 1), np.int64)
    tallies = np.zeros((len(tracks), STATES), np.int64)
    contacts = [
        touch(track.shape, grid, sight, i + 1, overlaps[i], tallies[i])
        for i, track in enumerate(tracks)
    ]
    sightings = list(map(Sighting, tracks, contacts, tallies.tolist()))
    rows, columns = overlaps.nonzero()
    for i, row, cells in zip(
        rows.tolist(), columns.tolist(), overlaps[rows, columns].tolist(), strict=True
    ):
        sightings[i].overlaps[row] = cells
    return sightings


def _match_by_overlap(
    sightings: Sequence[Sighting], segments: Sequence[Segment]
) -> dict[int, Sighting]:
    """One to one, best first. Returns each matched segment's owner, by its row."""
    pairs = []
    for sighting in sightings:
        shown = sum(sighting.overlaps.values())
        for row, cells in sighting.overlaps.items():
            if cells >= 0.25 * segments[row].cells or cells >= 0.4 * len(sighting.contact):
                fit = cells / (segments[row].cells + shown - cells)
                # Of two that fit alike, the better established keeps the object.
                pairs.append((fit * (1 + sighting.track.support) ** 0.15, fit, row, sighting))
    owners: dict[int, Sighting] = {}
    for _, fit, row, sighting in sorted(pairs, key=lambda pair: -pair[0]):
        if sighting.segment is None and row not in owners:
            sighting.segment, sighting.fit, owners[row] = segments[row], fit, sighting
    return owners


def _find_guests(sightings: Sequence[Sighting], owners: dict[int, Sighting]) -> None:
    for sighting in sightings:
        held, near = sighting.tally[HELD], sighting.tally[NEAR]
        glimpsed = held >= 4 and 2 * (held + near) > sighting.judged
        if sighting.segment is None and (glimpsed or sighting.share(HELD, NEAR) > 0.5):
            sighting.host = owners.get(max(sighting.overlaps, key=sighting.overlaps.__getitem__))
            if sighting.host:
                sighting.host.guests.append(sighting)


def _join_as_piece(segment: Segment, sightings: Sequence[Sighting]) -> bool:
    whole = max(sightings, key=lambda each: each.overlaps.get(segment.row, 0), default=None)
    if whole is None or whole.overlaps.get(segment.row, 0) < 0.5 * segment.cells:
        return False
    whole.pieces.append(segment)
    return True


def _match_by_likeness(
    sightings: Sequence[Sighting], segments: Sequence[Segment], cell: float, now: float
) -> list[Segment]:
    """Pair what overlap could not: objects that moved, or so sparse that views share no cell."""
    lost = [each for each in sightings if not (each.segment or each.host)] if segments else []
    pairs = []
    for sighting in lost:
        track = sighting.track
        vacated = track.missing or track.passing or sighting.share(EMPTY, SILENT) > 0.4
        stride = min(0.3 + _WALKING_SPEED * (now - track.seen_at), _FARTHEST_MOVE)
        for segment in segments:
            distance = math.dist(segment.centre, track.seen_centre)
            unlike = abs(math.log(segment.spread / track.seen_spread))
            in_place = distance < max(track.seen_spread, 2 * cell)
            on_the_move = vacated or (track.visible and segment.intruding > 0.3)
            if unlike < 0.4 and (in_place or (on_the_move and distance < stride)):
                pairs.append((distance + unlike, on_the_move, segment, sighting))
    left = {segment.row: segment for segment in segments}
    for _, on_the_move, segment, sighting in sorted(pairs, key=lambda pair: pair[0]):
        if sighting.segment is None and segment.row in left:
            del left[segment.row]
            sighting.segment, sighting.fit, sighting.jumped = segment, 0.5, on_the_move
    return list(left.values())
