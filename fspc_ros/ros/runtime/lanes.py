"""A thread for each callback group of a node.

For every message, rclpy's executors rebuild a wait set of all the node's entities, in Python. An
executor that sees one group alone keeps that cost low for TF and clouds, and a slow service holds
neither up.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.timer import Timer

_ENTITIES = ("subscriptions", "timers", "clients", "services", "guards", "waitables")


class _Part:
    """A node as an executor sees it, but with the entities of one callback group only."""

    def __init__(self, node: Node, group: CallbackGroup) -> None:
        self._node, self._group = node, group

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._node, name)
        if name in _ENTITIES:
            return [entity for entity in value if entity.callback_group is self._group]
        return value


class Lane(SingleThreadedExecutor):
    """Spins one group from now on. `on_end` is called once ROS has shut down."""

    def __init__(
        self, node: Node, group: CallbackGroup, on_end: Callable[[], None], rest_seconds: float = 0
    ) -> None:
        super().__init__(context=node.context)
        self._part, self._on_end, self._rest_seconds = _Part(node, group), on_end, rest_seconds
        if group is node.default_callback_group:
            self.add_node(node)  # A node has one executor to wake, as when it subscribes to /clock.
        self._open = True
        self._thread = Thread(target=self._spin, daemon=True)
        self._thread.start()

    def get_nodes(self) -> list[Any]:
        return [self._part]

    def close(self) -> None:
        """Let a running callback finish, so that its request is answered."""
        self._open = False
        self.create_task(lambda: None)  # Ends the wait, which a bare wake() would only restart.
        self._thread.join(timeout=3.0)

    def _spin(self) -> None:
        with suppress(ExternalShutdownException):
            while self._open and self.context.ok():
                self.spin_once()
                if self._rest_seconds:
                    time.sleep(self._rest_seconds)
        self._on_end()


def start_lanes(
    node: Node, groups: Sequence[CallbackGroup], on_end: Callable[[], None]
) -> list[Lane]:
    """For the node's default group, and for each of `groups`."""
    # Where the work has lanes of its own, the default one is left with parameters and /clock. A
    # simulator sends that at up to 1 kHz, of which the newest will do.
    default = Lane(node, node.default_callback_group, on_end, rest_seconds=0.01 if groups else 0)
    return [default, *(Lane(node, group, on_end) for group in groups)]


def steady_timer(
    node: Node, seconds: float, callback: Callable[[], None], group: CallbackGroup | None
) -> Timer:
    """A timer that keeps running while simulated time stands still or jumps."""
    return node.create_timer(seconds, callback, group, Clock(clock_type=ClockType.STEADY_TIME))
