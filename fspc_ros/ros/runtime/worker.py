"""A thread that works on the newest item only, so that latency stays low under load."""

import traceback
from collections.abc import Callable
from threading import Condition, Thread
from typing import Generic, TypeVar

from fspc_ros.errors import FspcError

Item = TypeVar("Item")

_FAULTS_IN_A_ROW = 10


class Worker(Generic[Item]):
    """Calls `prepare` once, then `work` on each item that no newer one has replaced.

    An item whose work raises is skipped, and `on_fault` gets the reason. Bad input is never fatal,
    but a run of other faults kills the thread, and with it the node.
    """

    def __init__(
        self,
        work: Callable[[Item], None],
        on_fault: Callable[[str], None],
        prepare: Callable[[], None] = lambda: None,
    ) -> None:
        self.dropped = self.failed = 0
        self._work, self._on_fault, self._prepare = work, on_fault, prepare
        self._waiting: Item | None = None
        self._open = True
        self._changed = Condition()
        self._thread = Thread(target=self._run, name="worker", daemon=True)
        self._thread.start()

    def submit(self, item: Item) -> None:
        with self._changed:
            self.dropped += self._waiting is not None
            self._waiting = item
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._open = False
            self._changed.notify()
        self._thread.join(timeout=2.0)

    def _take(self) -> Item | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting is not None or not self._open)
            item, self._waiting = self._waiting, None
            return item if self._open else None

    def _run(self) -> None:
        self._prepare()
        faults = 0
        while (item := self._take()) is not None:
            try:
                self._work(item)
                faults = 0
            except FspcError as error:
                self.failed += 1
                self._on_fault(str(error))
            except Exception:
                self.failed, faults = self.failed + 1, faults + 1
                if not self._open:
                    return  # The node was destroyed under a slow frame.
                if faults == _FAULTS_IN_A_ROW:
                    raise
                self._on_fault(traceback.format_exc())
