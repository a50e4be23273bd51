"""What the readers of one file of a bag have in common."""

from collections.abc import Collection, Iterator
from io import BufferedReader, FileIO
from pathlib import Path
from typing import Protocol

Messages = Iterator[tuple[str, int, bytes]]  # topic, time of recording in nanoseconds, data


class Storage(Protocol):
    channels: list[tuple[str, str, int]]  # topic, type, count
    is_ros1: bool
    is_cut_short: bool

    def messages(self, topics: Collection[str]) -> Messages: ...


class ExactReader(BufferedReader):
    """Reads a file in order. A record that is cut is neither allocated nor given out in part."""

    def __init__(self, path: Path) -> None:
        super().__init__(FileIO(path))
        self._left = path.stat().st_size

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= self._left:
            raise EOFError("a record runs past the end of the file")
        self._left -= size
        return super().read(size)
