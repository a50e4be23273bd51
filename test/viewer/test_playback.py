from queue import Queue
from threading import Thread

import numpy as np

from fspc_ros.io.cloud import Scan
from fspc_ros.viewer.playback import Playback


class Audience:
    """Stands at both ends of a playback: it gets the scans, and holds the buttons."""

    def __init__(self, scans):
        self.events = Queue()
        playback = Playback(self, self)
        Thread(target=playback.run, args=(lambda: scans,), daemon=True).start()

    def add_buttons(self, title, actions):
        self.buttons = actions

    def say(self, text):
        pass

    def reset(self):
        self.events.put("reset")

    def process(self, scan):
        self.events.put(scan.name)

    def next(self, count):
        return [self.events.get(timeout=60) for _ in range(count)]


def test_a_recording_plays_through_and_restarts_on_a_fresh_map():
    audience = Audience([Scan(np.zeros((1, 3)), name, 0.0, "camera") for name in "abc"])
    assert audience.next(3) == ["a", "b", "c"]
    audience.buttons["Restart"]()
    assert audience.next(4) == ["reset", "a", "b", "c"]


def test_files_wait_for_the_user_and_share_no_map():
    audience = Audience([Scan(np.zeros((1, 3)), name) for name in "abc"])
    assert audience.next(2) == ["reset", "a"]
    audience.buttons["Next"]()
    assert audience.next(2) == ["reset", "b"]
    audience.buttons["Restart"]()
    assert audience.next(3) == ["reset", "reset", "a"]
