"""A TF tree without tf2, for the node and for bags alike."""

import math
import threading
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fspc_ros.errors import FspcError
from fspc_ros.geometry.transforms import pose_from
from fspc_ros.io.messages.headers import frame_name, frame_of, role_of, stamp_of
from fspc_ros.io.poses.clock import StreamClock

FIXED_FRAMES = ("map", "odom", "world")
HISTORY_SECONDS = 30.0
_MANY_LINKS = 1000  # From so many on, frames that are no longer sent are forgotten.
_ROUNDING_SECONDS = 1e-5


class TransformError(FspcError):
    """No transform. The message names the frames, and the gap in time if that is the cause."""


class TransformPendingError(TransformError):
    """The frames are linked, but TF has not reached the stamp yet: waiting may help."""


@dataclass
class _Link:
    """Where a frame has been in its parent: x, y, z and a quaternion at each stamp."""

    child: str
    parent: str
    static: bool
    clock: StreamClock
    stamps: list[float] = field(default_factory=list)
    samples: list[tuple[float, ...]] = field(default_factory=list)

    def insert(self, stamp: float, sample: tuple[float, ...]) -> None:
        index = bisect_left(self.stamps, stamp)
        end = index + (self.stamps[index : index + 1] == [stamp])
        self.stamps[index:end], self.samples[index:end] = [stamp], [sample]
        if since_rewind := self.clock.tick(stamp):
            self.samples = [self.samples[bisect_left(self.stamps, each)] for each in since_rewind]
            self.stamps = since_rewind
        now, strays = self.clock.now, self.clock.strays
        first = bisect_left(self.stamps, min([now - HISTORY_SECONDS, *strays]))
        end = bisect_right(self.stamps, max([now, *strays]))
        del self.stamps[end:], self.samples[end:], self.stamps[:first], self.samples[:first]

    def pose(self, stamp: float | None) -> np.ndarray:
        """parent_from_child."""
        if self.static or stamp is None:
            sample = self.samples[bisect_right(self.stamps, self.clock.now + HISTORY_SECONDS) - 1]
        else:
            sample = self._sample(stamp)
        return pose_from(sample[:3], sample[3:])

    def _sample(self, stamp: float) -> tuple[float, ...]:
        index = bisect_left(self.stamps, stamp)
        before, after = max(index - 1, 0), min(index, len(self.stamps) - 1)
        gap = self.stamps[after] - self.stamps[before]
        if 0 < gap <= HISTORY_SECONDS:
            share = (stamp - self.stamps[before]) / gap
            return _interpolate(self.samples[before], self.samples[after], share)
        nearest = min(before, after, key=lambda each: abs(self.stamps[each] - stamp))
        # SLAM corrects odometry now and then, and a correction holds until the next (REP 105).
        hold = HISTORY_SECONDS if role_of(self.child) == "odom" else _ROUNDING_SECONDS
        if stamp > self.stamps[nearest] + hold:
            raise TransformPendingError(self._gap(stamp, self.stamps[nearest], "after the newest"))
        if stamp < self.stamps[nearest] - hold:
            raise TransformError(self._gap(stamp, self.stamps[nearest], "before the oldest"))
        return self.samples[nearest]

    def _gap(self, stamp: float, nearest: float, side: str) -> str:
        gap = abs(stamp - nearest)
        hint = "; sensor and TF may be on different clocks (check use_sim_time)" * (gap > 1.0)
        return (
            f"the stamp {stamp:.3f} is {gap:.3f} s {side} transform "
            f"between {self.parent!r} and {self.child!r}{hint}"
        )


class TransformTree:
    """The last `HISTORY_SECONDS` of TF. Any thread may call any method."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}
        self._room = _MANY_LINKS
        self._lock = threading.Lock()

    def add(self, transform: Any, static: bool = False) -> None:
        """Take a TransformStamped. One that is no rigid motion, or closes a loop, is ignored."""
        parent, child = frame_of(transform), frame_name(transform.child_frame_id)
        t, q = transform.transform.translation, transform.transform.rotation
        norm = math.hypot(q.x, q.y, q.z, q.w)
        if not (0.9 < norm < 1.1 and math.isfinite(t.x + t.y + t.z)):
            return
        stamp = stamp_of(transform)
        with self._lock:
            if child in self._ancestors(parent):
                return
            link = self._links.get(child)
            if link is None or static or link.static or link.parent != parent:
                link = self._links[child] = _Link(child, parent, static, StreamClock(stamp))
            link.insert(stamp, (t.x, t.y, t.z, q.x / norm, q.y / norm, q.z / norm, q.w / norm))
            if len(self._links) > self._room and not static:
                self._drop_links_before(link.clock.now - HISTORY_SECONDS)

    def clear_dynamic(self, after: float = -math.inf) -> None:
        """Forget the moving links that have run past the stamp `after`, as when a bag loops."""
        with self._lock:
            self._links = {
                child: link
                for child, link in self._links.items()
                if link.static or min([link.clock.now, *link.clock.strays]) <= after
            }

    def lookup(self, target: str, source: str, stamp: float | None = None) -> np.ndarray:
        """target_from_source (4, 4) at `stamp` seconds, or the latest. Raises `TransformError`."""
        target, source = frame_name(target), frame_name(source)
        with self._lock:
            try:
                from_target, from_source = self._ancestors(target), self._ancestors(source)
                common = next((frame for frame in from_source if frame in from_target), None)
                if common is None:
                    known = ", ".join(sorted(self._frames())[:20]) or "none"
                    raise TransformError(f"TF does not link them (its frames: {known})")
                common_from_target = self._compose(target, common, stamp)
                return np.linalg.inv(common_from_target) @ self._compose(source, common, stamp)
            except TransformError as error:
                raise type(error)(f"no transform from {source!r} to {target!r}: {error}") from None

    def fixed_frame(self, source: str) -> str | None:
        """The first of `fixed_frames`."""
        return next(iter(self.fixed_frames(source)), None)

    def fixed_frames(self, source: str) -> list[str]:
        """Those of map, odom and world that TF links to `source`, in any namespace."""
        source = frame_name(source)
        with self._lock:
            ancestors = self._ancestors(source)
            fixed = sorted(f for f in self._frames() if f.endswith(FIXED_FRAMES))
            linked = [f for f in fixed if self._ancestors(f)[-1] == ancestors[-1]]
        # Ancestors win: in a fleet's tree, the robot's own odom.
        by_role = {role_of(frame): frame for frame in reversed([*ancestors, *linked])}
        return [by_role[role] for role in FIXED_FRAMES if role in by_role]

    def why_unanchored(self, source: str) -> str:
        """Why TF gives a frame no fixed frame, and what to do. Empty if nothing in TF could."""
        with self._lock:
            top = self._ancestors(source)[-1]
            fixed = sorted(f for f in self._frames() if role_of(f) in FIXED_FRAMES)
            moves = any(not self._links[f].static for f in self._ancestors(source)[:-1])
        if fixed:
            reach = f"ends at {top!r}" if top != source else "has no parent for it"
            return (
                f"TF does not link the sensor's frame {source!r} to {fixed[0]!r}, and {reach}. "
                "Is /tf_static missing, as it is from the later parts of a split recording?"
            )
        if moves:
            return (
                f"TF has no map, odom or world above {source!r}. "
                f"If {top!r} stands still with z up, name it as the fixed frame."
            )
        return ""

    def moving_bodies(self, frame: str) -> list[list[str]]:
        """For each thing that moves in a fixed frame, its frames from the top down."""
        bodies: dict[str, list[str]] = {}
        with self._lock:
            chains = sorted(map(self._ancestors, self._links), key=lambda c: (len(c), c))
            for chain in chains:
                below = chain[: chain.index(frame)] if frame in chain else []
                moving = [
                    f for f in below if not self._links[f].static and role_of(f) not in FIXED_FRAMES
                ]
                if moving:
                    bodies.setdefault(moving[-1], []).append(chain[0])
        return list(bodies.values())

    def _drop_links_before(self, stamp: float) -> None:
        """A tracker gives each new object a frame, without end. One with children stays."""
        parents = {link.parent for link in self._links.values()}
        self._links = {
            child: link
            for child, link in self._links.items()
            if link.static or link.stamps[-1] >= stamp or child in parents
        }
        self._room = max(_MANY_LINKS, 2 * len(self._links))

    def _frames(self) -> set[str]:
        return {*self._links, *(link.parent for link in self._links.values())}

    def _ancestors(self, frame: str) -> list[str]:
        """The frame, its parent and so on, to the root."""
        chain = [frame]
        while link := self._links.get(chain[-1]):
            chain.append(link.parent)
        return chain

    def _compose(self, frame: str, ancestor: str, stamp: float | None) -> np.ndarray:
        pose = np.eye(4)
        while frame != ancestor:
            pose, frame = self._links[frame].pose(stamp) @ pose, self._links[frame].parent
        return pose


def _interpolate(
    first: tuple[float, ...], second: tuple[float, ...], share: float
) -> tuple[float, ...]:
    """Linear in position and spherical in rotation."""
    a, b = np.array(first), np.array(second)
    cosine = a[3:] @ b[3:]
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-6)
    weight = math.copysign(math.sin(share * angle), cosine)
    quaternion = (math.sin((1 - share) * angle) * a[3:] + weight * b[3:]) / math.sin(angle)
    return (*(a[:3] + share * (b[:3] - a[:3])), *quaternion)
