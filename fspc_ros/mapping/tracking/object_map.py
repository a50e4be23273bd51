"""The objects of one frame of reference, each with an id that lasts."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.mapping.snapshot import TrackedObject
from fspc_ros.mapping.tracking.association import Sighting, associate
from fspc_ros.mapping.tracking.segments import Segment
from fspc_ros.mapping.tracking.shape import are_apart, joined, share_near
from fspc_ros.mapping.tracking.sight import Sight
from fspc_ros.mapping.tracking.track import GONE_AFTER, Track
from fspc_ros.mapping.tracking.updating import Update

_MOST_ALIASES = 1000
_HOSTINGS_ACROSS_A_GAP = 10  # frames before things that are well apart can become one


class Home(NamedTuple):
    """The frame that a map was carried away from, and is saved in."""

    frame_id: str
    pose: np.ndarray  # home_from_map (4, 4), as it was when the map left


class ObjectMap:
    """Not thread-safe. Unless `anchored` in a fixed frame, it remembers nothing out of sight."""

    def __init__(self, frame_id: str, anchored: bool, ids: Iterator[int]) -> None:
        self.frame_id = frame_id
        self.anchored = anchored
        self.tracks: dict[int, Track] = {}
        self.ids = ids
        self.links: dict[str, np.ndarray] = {}  # from other frames to this, at its latest scan
        self.home: Home | None = None
        self._aliases: dict[int, int] = {}  # an id that the user may still see, to its heir
        self._last_shown: set[int] = set()  # ids that stay on show while no frames come

    @property
    def has_loaded(self) -> bool:
        return any(track.loaded for track in self.tracks.values())

    def objects(self) -> list[TrackedObject]:
        return [track.report() for track in self.reported()]

    def reported(self) -> list[Track]:
        """Those in sight or remembered, by id."""
        tracks = (self.tracks[number] for number in sorted(self.tracks))
        return [t for t in tracks if t.visible or t.id in self._last_shown or self._remembers(t)]

    def track(self, number: int) -> Track:
        heir = number
        while heir in self._aliases:
            heir = self._aliases[heir]
        if heir not in self.tracks:
            raise InputError(f"there is no object {number}: it has gone, or never was in the map")
        return self.tracks[heir]

    def update(
        self, update: Update, segments: list[Segment], sight: Sight, reach: float
    ) -> list[Track]:
        """Take in one frame, which sees `reach` metres. Returns the objects that it confirmed."""
        self._last_shown.clear()
        # The rest cost a frame nothing more than this, however large the map.
        near = [
            track
            for track in self.tracks.values()
            if math.dist(track.centre, update.eye) < reach + track.radius
            or track.visible
            or not self._remembers(track)
        ]
        tentative = [track for track in near if not track.confirmed]
        sightings, new = associate(near, update.grid, segments, sight, update.now)
        for track in near:
            if track.visible or self._remembers(track):
                track.misses, track.wanted_at = 0, update.now - update.seconds
            track.lose_sight()
        for sighting in sightings:
            if sighting.segment:
                for guest in sighting.guests:
                    update.hosted(guest, sighting.track, sighting.segment)
                new += update.shed(sighting, sighting.segment)
                update.matched(sighting, sighting.segment)
                self._absorb_guests(sighting, sighting.segment, update)
            elif not sighting.host:
                update.unmatched(sighting)
        for segment in new:
            track = update.start(next(self.ids), segment)
            self.tracks[track.id] = track
            tentative.append(track)
        self._prune(near, update)
        self._make_room(update.settings.max_objects)
        return [track for track in tentative if track.confirmed]

    def take_over(self, other: "ObjectMap", link: np.ndarray, cell: float) -> None:
        """Move another map's objects here by self_from_other. One that both hold becomes one."""
        for track in other.tracks.values():
            track.move(link)
        twins = _twins(list(self.tracks.values()), list(other.tracks.values()), cell)
        self.tracks |= other.tracks
        aliases = self._aliases | other._aliases  # a file may have brought a retired id back
        self._aliases = {old: heir for old, heir in aliases.items() if old not in self.tracks}
        for pair in twins:
            kept, retired = sorted(pair, key=lambda track: (not track.loaded, track.id))
            del self.tracks[retired.id]
            self._alias(retired.id, kept.id)
            kept.sightings += retired.sightings
            kept.confirmed |= retired.confirmed
            if retired.evidence.lessons:  # the later word, which must find the earlier to correct
                kept.evidence, retired.evidence = retired.evidence, kept.evidence
            kept.evidence.inherit(retired.evidence)
            kept.changed()

    def lose_sight(self) -> None:
        """Nothing is visible until the next update says so."""
        self._last_shown.clear()
        for track in self.tracks.values():
            track.lose_sight()

    def wait(self) -> None:
        """`lose_sight`, but the last frame's objects are still reported, so they can be taught."""
        shown = {track.id for track in self.reported()}
        self.lose_sight()
        self._last_shown = shown

    def _remembers(self, track: Track) -> bool:
        return self.anchored and track.confirmed and not (track.missing or track.passing)

    def _absorb_guests(self, host: Sighting, segment: Segment, update: Update) -> None:
        """Make one object of those that frames keep showing as one, or that fill the same space."""
        for guest in host.guests:
            overlap = min(guest.overlaps[segment.row], host.overlaps.get(segment.row, 0))
            doubled = overlap > 0.7 * segment.cells
            if doubled or _is_part(guest.track, host.track, update.grid.cell):
                self._merge(host.track, guest.track, doubled, update)

    def _merge(self, host: Track, guest: Track, doubled: bool, update: Update) -> None:
        del self.tracks[guest.id]
        retired = guest.id
        # The user knows the older id, unless that object turns out to be just a small part.
        if guest.id < host.id and guest.confirmed and (doubled or guest.radius > 0.7 * host.radius):
            del self.tracks[host.id]
            retired, host.id = host.id, guest.id
            self.tracks[host.id] = host
            host.sightings += guest.sightings
            host.confirmed, host.loaded = True, guest.loaded
        if guest.evidence.taught and not host.evidence.taught:
            host.evidence, guest.evidence = guest.evidence, host.evidence
        if doubled or retired != guest.id:  # one object, and not a part of it
            host.evidence.inherit(guest.evidence)
        host.shape = joined(host.shape, guest.shape, update.grid.cell)
        host.refit(update.upright, update.grid.cell)
        self._alias(retired, host.id)

    def _alias(self, retired: int, heir: int) -> None:
        self._aliases[retired] = heir
        if len(self._aliases) > _MOST_ALIASES:
            del self._aliases[next(iter(self._aliases))]

    def _prune(self, tracks: list[Track], update: Update) -> None:
        for track in tracks:
            if track.visible or self.tracks.get(track.id) is not track:
                continue
            track.misses += 1
            disproved = track.confirmed and track.support <= 0 and not track.evidence.taught
            overdue = (
                track.misses >= GONE_AFTER
                and update.now - track.wanted_at > update.settings.forget_after
            )
            # Silence alone may be a covered lens, so there it takes the loss of all support.
            only_silent = self.anchored and track.confirmed and track.missing and not track.absences
            if disproved or (overdue and not only_silent):
                del self.tracks[track.id]

    def _make_room(self, most: int) -> None:
        excess = len(self.tracks) - most
        if excess > 0:
            spare = [track for track in self.tracks.values() if not track.visible]
            for track in sorted(spare, key=_worth)[:excess]:
                del self.tracks[track.id]


def _is_part(guest: Track, host: Track, cell: float) -> bool:
    if guest.support > 0 or guest.evidence.taught:
        return False
    proven = guest.hostings >= _HOSTINGS_ACROSS_A_GAP
    return proven or not are_apart(guest.points(), host.points(), cell)


def _twins(ours: list[Track], theirs: list[Track], cell: float) -> list[tuple[Track, Track]]:
    """Pairs that fill the same space, one to one and best first. Either may be a partial view."""
    pairs = []
    for first, second in product(ours, theirs):
        if math.dist(first.centre, second.centre) < max(first.radius, second.radius):
            a, b = first.points(), second.points()
            less, more = sorted([share_near(a, b, 1.5 * cell), share_near(b, a, 1.5 * cell)])
            if more > 0.6 and less > 0.25:
                pairs.append((less + more, first, second))
    twins = []
    taken: set[int] = set()
    for _, first, second in sorted(pairs, key=lambda pair: -pair[0]):
        if taken.isdisjoint((first.id, second.id)):
            taken |= {first.id, second.id}
            twins.append((first, second))
    return twins


def _worth(track: Track) -> tuple[bool, bool, bool, float]:
    evidence = track.evidence
    return track.confirmed, evidence.taught, evidence.label != UNKNOWN, track.seen_at
