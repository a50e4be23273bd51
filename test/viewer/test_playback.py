from pathlib import Path
from queue import Queue
from threading import Thread

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import Scan
from fspc_ros.viewer.playback import Playback


def read(source):
    """One scan for each letter of the name."""
    if source.name == "bad":
        raise InputError("cannot read bad")
    return [Scan(np.zeros((1, 3)), letter) for letter in source.name]


class Audience:
    """Stands at both ends of a playback: it gets the scans, and holds the buttons."""

    def __init__(self, *names):
        self.events = Queue()
        playback = Playback(self, self)
        Thread(target=playback.run, args=(list(map(Path, names)), read), daemon=True).start()

    def add_buttons(self, title, actions):
        self.buttons = actions

    def say(self, text):
        self.events.put(text)

    def reset(self):
        self.events.put("reset")

    def process(self, scan):
        self.events.put(scan.name)

    def next(self, count):
        return [self.events.get(timeout=60) for _ in range(count)]


def test_a_recording_plays_through_and_restarts_on_a_fresh_map():
    audience = Audience("abc")
    for _ in range(2):
        assert audience.next(5) == ["reset", "Showing abc", "a", "b", "c"]
        audience.buttons["Restart"]()


def test_next_steps_through_a_folder_and_past_a_bad_file():
    audience = Audience("a", "bad", "c")
    assert audience.next(3) == ["reset", "Showing a", "a"]
    audience.buttons["Next"]()
    assert audience.next(3) == ["reset", "Showing bad", "cannot read bad"]
    audience.buttons["Next"]()
    assert audience.next(3) == ["reset", "Showing c", "c"]
