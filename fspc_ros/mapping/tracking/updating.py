"""What one frame's sighting does to one object."""

import math
from dataclasses import dataclass

import numpy as np

from fspc_ros.config.mapping import MappingSettings
from fspc_ros.mapping.snapshot import NO_INDICES
from fspc_ros.mapping.tracking.association import Sighting
from fspc_ros.mapping.tracking.evidence import Evidence, Glimpse
from fspc_ros.mapping.tracking.segments import Grid, Segment
from fspc_ros.mapping.tracking.shape import HELD, NEAR, are_apart, ceded, fuse, shape_of
from fspc_ros.mapping.tracking.sight import EMPTY, SILENT, SURFACE
from fspc_ros.mapping.tracking.track import GONE_AFTER, Track
from fspc_ros.pipeline import Detection

# Support that an object loses in a frame that shows it:
_AS_PART_OF_ANOTHER = 0.5
_AS_NO_OBJECT = 0.25
_CUT_VIEW = 0.3  # of a whole view's vote
_SPLITS_TO_PART = 4  # frames
_SHOWN_WHOLE = 0.5  # of a split, that a frame without one takes back
_REFIT_EVERY = 4  # sightings


@dataclass(frozen=True, eq=False)
class Update:
    """One frame, in the map's terms. Its methods apply it to one object."""

    detections: list[Detection]
    own_points: int | None  # of the newest sweep, which come first, where several are laid over
    grid: Grid
    pose: np.ndarray  # map_from_sensor
    eye: tuple[float, float, float]
    upright: np.ndarray  # (3, 3) turns the map's frame so that z is up
    anchored: bool
    stamp: float
    now: float
    seconds: float  # since the last frame
    settings: MappingSettings

    def start(self, number: int, segment: Segment) -> Track:
        track = Track(number, shape_of(self._cells(segment)))
        track.place(self.detections[segment.detection].box.transformed(self.pose))
        self._count(track, segment, 1.0, [], False)
        return track

    def matched(self, sighting: Sighting, segment: Segment) -> None:
        """It has a segment of its own. Its guests have had their turn."""
        track = sighting.track
        crowding = sum(
            guest.overlaps[segment.row] for guest in sighting.guests if guest.track.confirmed
        )
        shared = crowding > 0.1 * segment.cells
        vacated = sighting.share(EMPTY)
        displaced = sighting.jumped or vacated > 0.5 or (vacated > 0.2 and segment.intruding > 0.3)
        intruding = segment.intruding > 0.1
        track.settled |= not intruding
        adrift = displaced or track.passing or not track.settled
        stirring = adrift or (intruding and vacated > 0.015)
        track.stride(segment.centre if stirring else None, self.seconds)
        if adrift or not self.anchored:
            self._redraw(sighting, segment)
        else:
            track.shape = fuse(track.shape, sighting.contact, self.grid, segment.row, not shared)
            if not len(track.shape):
                self._redraw(sighting, segment)
            elif track.sightings < _REFIT_EVERY or (track.sightings + track.id) % _REFIT_EVERY == 0:
                track.refit(self.upright, self.grid.cell)
        purity = sighting.fit**2 if shared or sighting.pieces else 1.0
        self._count(track, segment, purity, sighting.pieces, displaced)

    def shed(self, sighting: Sighting, segment: Segment) -> list[Segment]:
        """Before `matched`: let go of the pieces that frames keep showing well apart from it."""
        track, cell = sighting.track, self.grid.cell
        pieces = [
            each
            for each in sighting.pieces
            if are_apart(self._cells(each), self._cells(segment), cell)
        ]
        track.splits = max(track.splits + (1 if pieces else -_SHOWN_WHOLE), 0)
        if not pieces or track.splits < _SPLITS_TO_PART:
            return []
        track.splits = 0
        sighting.pieces = [each for each in sighting.pieces if each not in pieces]
        at = sighting.contact[:, 1]
        theirs = (at >= 0) & np.isin(self.grid.segment[at], [each.row for each in pieces])
        track.shape, sighting.contact = track.shape[~theirs], sighting.contact[~theirs]
        if len(track.shape):
            track.refit(self.upright, cell)
        return pieces

    def hosted(self, sighting: Sighting, host: Track, segment: Segment) -> None:
        """It is inside another object's segment."""
        track = sighting.track
        shape = fuse(track.shape, sighting.contact, self.grid, segment.row, False)
        track.shape = shape if len(shape) else track.shape
        # Someone who brushes past a chair is no evidence that the two are one thing.
        brushed = segment.intruding > 0.2 or track.passing or host.passing
        if not brushed and sighting.share(HELD, NEAR) > 0.5:
            track.gain(-_AS_PART_OF_ANOTHER)
        track.hostings += 1
        self._show(track, NO_INDICES)

    def unmatched(self, sighting: Sighting) -> None:
        """No segment is its own. Is that because it's hidden, or because it's not there?"""
        track = sighting.track
        if sighting.pieces:
            self._show(track, self._indices(sighting.pieces))
            return
        if 0 < sighting.tally[HELD] + sighting.tally[NEAR] < len(track.shape) / 4:
            count, track.shape = len(track.shape), ceded(track.shape, sighting.contact)
            if len(track.shape) < count:
                track.refit(self.upright, self.grid.cell)
        if sighting.share(EMPTY) > max(0.4, sighting.share(HELD, NEAR)):
            track.missing, track.absences = True, track.absences + 1
        elif track.absences < GONE_AFTER or sighting.share(HELD, NEAR) > 0.5:
            track.missing, track.absences = False, 0
            # From much nearer or farther, a sensor may well fail to show what is there.
            if 0.6 < math.dist(track.centre, self.eye) / track.seen_range < 1.25:
                track.missing = sighting.share(EMPTY, SILENT) > 0.7
                if track.missing or sighting.share(EMPTY, SILENT, SURFACE) > 0.7:
                    track.gain(-_AS_NO_OBJECT)

    def _redraw(self, sighting: Sighting, segment: Segment) -> None:
        """Start its shape afresh from this frame."""
        track, cells = sighting.track, self._cells(segment)
        if sighting.guests or sighting.pieces:
            free = np.ones(len(cells), bool)
            for guest in sighting.guests:
                free &= guest.track.box.distance(cells) > self.grid.cell / 4
            own = cells[free] if free.any() else cells
            track.shape = shape_of(np.concatenate([own, *map(self._cells, sighting.pieces)]))
            track.refit(self.upright, self.grid.cell)
        else:
            track.shape = shape_of(cells)
            track.place(self.detections[segment.detection].box.transformed(self.pose))

    def _count(
        self, track: Track, segment: Segment, purity: float, pieces: list[Segment], displaced: bool
    ) -> None:
        found = self.detections[segment.detection]
        track.sightings += 1
        track.gain(1)
        track.confirmed |= track.sightings >= self.settings.confirm_frames
        track.seen_centre, track.seen_spread = segment.centre, segment.spread
        track.seen_range = distance = math.dist(track.centre, self.eye) + 1e-6
        self._show(track, self._indices([segment, *pieces]) if pieces else found.indices)

        x, y, z = ((eye - at) / distance for eye, at in zip(self.eye, track.centre, strict=True))
        radius = math.hypot(*found.box.size.tolist()) / 2
        quality = purity * (_CUT_VIEW if segment.cut else 1)
        glimpse = Glimpse(
            found.points, found.features, (x, y, z), radius, quality, found.label, found.score
        )
        if track.evidence.is_replaced(glimpse, displaced):
            track.evidence = Evidence()
        track.evidence.add(glimpse, track.radius, self.settings.views_per_object)

    def _show(self, track: Track, indices: np.ndarray) -> None:
        if self.own_points is not None:
            indices = indices[indices < self.own_points]
        track.visible, track.indices = True, indices
        track.stamp, track.seen_at = self.stamp, self.now
        track.missing, track.absences = False, 0
        track.changed()

    def _indices(self, segments: list[Segment]) -> np.ndarray:
        return np.concatenate([self.detections[each.detection].indices for each in segments])

    def _cells(self, segment: Segment) -> np.ndarray:
        return self.grid.points[self.grid.starts[segment.row] : self.grid.starts[segment.row + 1]]
