"""Plays a recording or steps through files, under the browser's control."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from time import monotonic, sleep

from fspc_ros.errors import FspcError
from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.perception import Perception
from fspc_ros.viewer.server import Viewer

_BUTTONS = ("Play", "Pause", "Next", "Restart")
_LONGEST_WAIT = 1.0  # seconds; a longer gap in a recording is cut short


class Playback:
    def __init__(self, perception: Perception, viewer: Viewer) -> None:
        self._perception, self._viewer = perception, viewer
        self._playing, self._restart = True, False
        self._clicks: SimpleQueue[str] = SimpleQueue()
        viewer.add_buttons("Input", {name: partial(self._clicks.put, name) for name in _BUTTONS})

    def run(self, sources: Sequence[Path], read: Callable[[Path], Iterable[Scan]]) -> None:
        """Until interrupted. At the end of the input the map stays, to be taught."""
        while True:
            for source in sources:
                if not self._wait_to_play():
                    break
                self._perception.reset()
                self._viewer.say(f"Showing {source.name}")
                try:
                    self._play(read(source))
                except FspcError as error:
                    self._viewer.say(str(error))
                self._playing = False  # each source is a scene of its own, which stays until told
            while not self._restart:
                self._restart = self._clicks.get() == "Restart"
            self._playing, self._restart = True, False

    def _play(self, scans: Iterable[Scan]) -> None:
        last: Scan | None = None
        shown_at = 0.0
        for scan in scans:
            if last is not None:
                if not self._wait_to_play():
                    return
                due = shown_at + min(scan.stamp - last.stamp, _LONGEST_WAIT)
                sleep(max(due - monotonic(), 0))
            last, shown_at = scan, monotonic()
            self._perception.process(scan)

    def _wait_to_play(self) -> bool:
        """Block until the next scan may be shown. False means restart."""
        while not self._restart and not (self._playing and self._clicks.empty()):
            button = self._clicks.get()
            self._playing, self._restart = button == "Play", button == "Restart"
            if button == "Next":
                break
        return not self._restart
