"""Undo and redo for objects that the user dropped, in one history with the bank's changes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.fewshot.bank.journal import UNDO_DEPTH, History, Step
from fspc_ros.mapping.map_set import MapSet
from fspc_ros.mapping.tracking.object_map import ObjectMap
from fspc_ros.mapping.tracking.track import Track


@dataclass(eq=False)
class _Entry:
    track: Track
    source: ObjectMap | None  # None once that has been cleared or replaced
    undone: bool = False
    turn: int = 0  # the bank's latest `Step.turn`, when this was last done or undone
    newest: int = 0  # the id of the bank's newest change then

    def step(self) -> Step:
        return Step(0, self.turn, self.undone, f"forgetting object {self.track.id}")


class ForgetHistory:
    """Not thread-safe. `steps` are the bank's, with the latest turn first.

    These steps are kept in memory, as the map is: after a restart there is nothing to bring back.
    """

    def __init__(self) -> None:
        self._entries: list[_Entry] = []  # the latest done or undone first

    def forget(self, source: ObjectMap, number: int, steps: Sequence[Step]) -> None:
        entry = _Entry(source.track(number), source)
        self._entries = [each for each in self._entries if not each.undone][: UNDO_DEPTH - 1]
        self._drop(entry)
        self._record(entry, steps)

    def history(self, steps: Sequence[Step]) -> History:
        ours = [each.step() for each in self._current(steps)]
        # Stable, so ours come before the bank's of the same turn, which they followed.
        return History.of(sorted([*ours, *steps], key=lambda step: -step.turn))

    def move(self, back: bool, steps: Sequence[Step], maps: MapSet) -> str | None:
        """Undo, or else redo, and say what that was. None if the bank's step comes first."""
        entry = next((each for each in self._current(steps) if each.undone != back), None)
        bank_turn = next((step.turn for step in steps if step.undone != back), 0)
        if entry is None or entry.turn < bank_turn:
            return None
        summary = entry.step().summary
        self._entries.remove(entry)
        if entry.source is None or entry.source not in maps:
            return f"passed over {summary}: its map has been cleared or replaced since"
        if back:
            entry.source.tracks.setdefault(entry.track.id, entry.track)
        else:
            self._drop(entry)
        entry.undone = back
        self._record(entry, steps)
        return f"{'undid' if back else 'redid'} {summary}"

    def map_moved(self, source: ObjectMap, motion: np.ndarray) -> None:
        """Its frame has jumped by `motion` (4, 4), and its objects with it."""
        for entry in self._entries:
            # A loaded track that has not been seen yet does not depend on this run's poses.
            if entry.source is source and not entry.undone and np.isfinite(entry.track.seen_at):
                entry.track.move(motion)

    def map_cleared(self) -> None:
        """Undo must no longer bring back what the sensor had shown."""
        for entry in self._entries:
            entry.source = entry.source if entry.track.loaded else None

    def bank_replaced(self, steps: Sequence[Step]) -> None:
        """The old bank's turns mean nothing in the new one."""
        for entry in self._entries:
            entry.turn, entry.newest = _position(steps)

    def _current(self, steps: Sequence[Step]) -> list[_Entry]:
        """A new change ends the chance to redo."""
        newest = _position(steps)[1]
        return [each for each in self._entries if not each.undone or each.newest == newest]

    def _drop(self, entry: _Entry) -> None:
        with suppress(InputError):  # it has gone by itself since the undo
            if entry.source:
                entry.track = entry.source.tracks.pop(entry.source.track(entry.track.id).id)
                entry.track.lose_sight()

    def _record(self, entry: _Entry, steps: Sequence[Step]) -> None:
        entry.turn, entry.newest = _position(steps)
        self._entries.insert(0, entry)


def _position(steps: Sequence[Step]) -> tuple[int, int]:
    """The bank's latest turn, and the id of its newest change."""
    return steps[0].turn if steps else 0, max((step.id for step in steps), default=0)
