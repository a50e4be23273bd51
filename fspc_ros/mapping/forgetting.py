"""Objects that the user dropped from the map, as steps in one history with the bank's changes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.fewshot.bank.journal import UNDO_DEPTH, History, Step
from fspc_ros.mapping.tracking.object_map import ObjectMap
from fspc_ros.mapping.tracking.track import Track


@dataclass(eq=False)
class _Forgotten:
    track: Track
    home: ObjectMap | None  # None once that has been cleared or replaced
    undone: bool = False
    turn: int = 0  # the bank's latest, when this was last done or undone
    newest: int = 0  # the id of the bank's newest change then

    def step(self) -> Step:
        return Step(0, self.turn, self.undone, f"forgetting object {self.track.id}")


class Forgetting:
    """Not thread-safe. `steps` are the bank's, with the latest turn first.

    These steps are kept in memory, as the map is: after a restart there is nothing to bring back.
    """

    def __init__(self) -> None:
        self._entries: list[_Forgotten] = []  # the latest moved first

    def forget(self, home: ObjectMap, number: int, steps: Sequence[Step]) -> None:
        entry = _Forgotten(home.track(number), home)
        self._entries = [each for each in self._entries if not each.undone][: UNDO_DEPTH - 1]
        self._drop(entry)
        self._moved(entry, steps)

    def history(self, steps: Sequence[Step]) -> History:
        ours = [each.step() for each in self._current(steps)]
        # Stable, so ours come before the bank's of the same turn, which they followed.
        return History.of(sorted([*ours, *steps], key=lambda step: -step.turn))

    def move(self, back: bool, steps: Sequence[Step], maps: Sequence[ObjectMap]) -> str | None:
        """Undo, or else redo, and say what that was. None if it is the bank's turn."""
        entry = next((each for each in self._current(steps) if each.undone != back), None)
        rival = next((step.turn for step in steps if step.undone != back), 0)
        if entry is None or entry.turn < rival:
            return None
        summary = entry.step().summary
        self._entries.remove(entry)
        if entry.home is None or entry.home not in maps:
            return f"passed over {summary}: its map has been cleared or replaced since"
        if back:
            entry.home.tracks.setdefault(entry.track.id, entry.track)
        else:
            self._drop(entry)
        entry.undone = back
        self._moved(entry, steps)
        return f"{'undid' if back else 'redid'} {summary}"

    def map_moved(self, home: ObjectMap, motion: np.ndarray) -> None:
        """Its frame has jumped by `motion` (4, 4), and its objects with it."""
        for entry in self._entries:
            # One from a file that is yet to be seen owes nothing to this run's poses.
            if entry.home is home and not entry.undone and np.isfinite(entry.track.seen_at):
                entry.track.move(motion)

    def map_cleared(self) -> None:
        """What the sensor had shown is not to come back."""
        for entry in self._entries:
            entry.home = entry.home if entry.track.loaded else None

    def bank_replaced(self, steps: Sequence[Step]) -> None:
        """Another bank counts its turns in another way."""
        for entry in self._entries:
            entry.turn, entry.newest = _position(steps)

    def _current(self, steps: Sequence[Step]) -> list[_Forgotten]:
        """A new change ends the chance to redo."""
        newest = _position(steps)[1]
        return [each for each in self._entries if not each.undone or each.newest == newest]

    def _drop(self, entry: _Forgotten) -> None:
        with suppress(InputError):  # it has gone by itself since the undo
            if entry.home:
                entry.track = entry.home.tracks.pop(entry.home.track(entry.track.id).id)
                entry.track.lose_sight()

    def _moved(self, entry: _Forgotten, steps: Sequence[Step]) -> None:
        entry.turn, entry.newest = _position(steps)
        self._entries.insert(0, entry)


def _position(steps: Sequence[Step]) -> tuple[int, int]:
    """The bank's latest turn, and the id of its newest change."""
    return steps[0].turn if steps else 0, max((step.id for step in steps), default=0)
