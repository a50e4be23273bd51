"""Plays a recording or steps through files, under the browser's control."""

import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import monotonic, sleep

from fspc_ros.errors import FspcError
from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.perception import Perception
from fspc_ros.viewer.server import Viewer

_LONGEST_WAIT = 1.0  # seconds; a longer gap in a recording is cut short


class Playback:
    def __init__(self, perception: Perception, viewer: Viewer) -> None:
        self._perception, self._viewer = perception, viewer
        self._changed = threading.Condition()
        self._playing, self._steps, self._restart = True, 0, False
        viewer.add_buttons(
            "Input",
            {
                "Play": lambda: self._command(playing=True),
                "Pause": lambda: self._command(),
                "Next": lambda: self._command(steps=1),
                "Restart": lambda: self._command(restart=True),
            },
        )

    def run(self, sources: Sequence[Path], read: Callable[[Path], Iterable[Scan]]) -> None:
        """Until interrupted. At the end of the input the map stays, to be taught."""
        while True:
            for source in sources:
                if not self._await_turn():
                    break
                self._perception.reset()
                self._viewer.say(f"Showing {source.name}")
                try:
                    self._play(read(source))
                except FspcError as error:
                    self._viewer.say(str(error))
                self._playing = False  # each source is a scene of its own, which stays until told
            with self._changed:
                self._changed.wait_for(lambda: self._restart)
                self._playing, self._restart = True, False

    def _play(self, scans: Iterable[Scan]) -> None:
        last: Scan | None = None
        shown_at = 0.0
        for scan in scans:
            if last is not None:
                if not self._await_turn():
                    return
                due = shown_at + min(scan.stamp - last.stamp, _LONGEST_WAIT)
                sleep(max(due - monotonic(), 0))
            last, shown_at = scan, monotonic()
            self._perception.process(scan)

    def _await_turn(self) -> bool:
        """Whether to go on with the next scan."""
        with self._changed:
            self._changed.wait_for(lambda: self._playing or self._steps or self._restart)
            self._steps = 0
            return not self._restart

    def _command(self, playing: bool = False, steps: int = 0, restart: bool = False) -> None:
        with self._changed:
            self._playing, self._steps = playing, steps
            self._restart |= restart
            self._changed.notify()
