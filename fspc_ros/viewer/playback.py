"""Plays a recording or steps through files, under the browser's control."""

import threading
from collections.abc import Callable, Iterable
from time import monotonic, sleep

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
                "Restart": lambda: self._command(playing=True, restart=True),
            },
        )

    def run(self, open_scans: Callable[[], Iterable[Scan]]) -> None:
        """Until interrupted. At the end of the input the map stays, to be taught."""
        while True:
            self._play(open_scans())
            with self._changed:
                self._changed.wait_for(lambda: self._restart)
                self._restart = False
            self._perception.reset()

    def _play(self, scans: Iterable[Scan]) -> None:
        last: Scan | None = None
        shown_at = 0.0
        for scan in scans:
            if not self._await_turn():
                return
            if not scan.frame_id:  # a file: a scene of its own, which stays until the user goes on
                self._perception.reset()
                self._command()
                self._viewer.say(f"Showing {scan.name}")
            elif last is not None:
                sleep(
                    max(min(scan.stamp - last.stamp, _LONGEST_WAIT) - (monotonic() - shown_at), 0)
                )
            last, shown_at = scan, monotonic()
            self._perception.process(scan)

    def _await_turn(self) -> bool:
        """Whether to go on with the next scan."""
        with self._changed:
            self._changed.wait_for(lambda: self._playing or self._steps)
            self._steps = 0
            return not self._restart

    def _command(self, playing: bool = False, steps: int = 0, restart: bool = False) -> None:
        with self._changed:
            self._playing, self._steps = playing, steps
            self._restart |= restart
            self._changed.notify()
