"""One file of a bag: MCAP, rosbag2's SQLite, or ROS 1's own.

The ROS 2 readers of rosbags are not used. They refuse a whole file for one topic without a
definition, skip a killed recorder's write-ahead log, and read nothing of a file without an end.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, nullcontext, suppress
from io import BufferedReader, FileIO
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Protocol

import zstandard
from mcap.reader import make_reader
from mcap.records import Channel, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader
from mcap.summary import Summary
from rosbags import rosbag1

from fspc_ros.errors import InputError
from fspc_ros.io.formats.bag_folder import COMPRESSED

_MCAP_MAGIC = b"\x89MCAP0\r\n"  # A whole file starts and ends with it.

Messages = Iterator[tuple[str, int, bytes]]  # topic, time of recording in nanoseconds, data


class Storage(Protocol):
    channels: list[tuple[str, str, int]]  # topic, type, count
    is_ros1: bool
    is_cut_short: bool

    def messages(self, topics: Collection[str]) -> Messages: ...


def open_storage(path: Path, stack: ExitStack) -> Storage:
    """It stays open until `stack` closes."""
    name = path.name.lower()
    if name.endswith(COMPRESSED):
        unpacked = stack.enter_context(NamedTemporaryFile())  # noqa: SIM115
        with path.open("rb") as packed:
            zstandard.ZstdDecompressor().copy_stream(packed, unpacked)
        unpacked.flush()
        path = Path(unpacked.name)
    kinds: dict[str, Callable[[Path, ExitStack], Storage]] = {
        ".mcap": _Mcap,
        ".db3": _Sqlite,
        ".bag": _Ros1,
    }
    storage = kinds[Path(name.removesuffix(COMPRESSED)).suffix](path, stack)
    if storage.is_cut_short and not any(count for *_, count in storage.channels):
        raise InputError("it is cut short before its first whole message")
    return storage


class _Ros1:
    is_ros1, is_cut_short = True, False

    def __init__(self, path: Path, stack: ExitStack) -> None:
        try:
            self._reader = stack.enter_context(rosbag1.Reader(path))
        except rosbag1.ReaderError as error:
            if "index" not in str(error):
                raise
            raise InputError(
                "it lacks its index, as a killed or cut recording does: run `rosbag reindex`"
            ) from error
        self.channels = [(c.topic, c.msgtype, c.msgcount) for c in self._reader.connections]

    def messages(self, topics: Collection[str]) -> Messages:
        if wanted := [c for c in self._reader.connections if c.topic in topics]:
            for connection, time_ns, data in self._reader.messages(wanted):
                yield connection.topic, time_ns, data


class _Sqlite:
    is_ros1, is_cut_short = False, False

    def __init__(self, path: Path, stack: ExitStack) -> None:
        # Immutable makes no files beside the bag, but overlooks the log of a killed recorder.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        database = sqlite3.connect(
            f"{path.absolute().as_uri()}?{mode}", uri=True, check_same_thread=False
        )
        self._database = stack.enter_context(closing(database))
        try:
            counts = Counter(n for (n,) in database.execute("SELECT topic_id FROM messages"))
        except sqlite3.DatabaseError as error:
            if "malformed" not in str(error):
                raise
            self.is_cut_short = True
            database.execute("PRAGMA writable_schema = ON")  # Lets it read the pages that exist.
            counts = Counter(number for number, *_ in self._rows("1"))
        topics = database.execute("SELECT id, name, type FROM topics").fetchall()
        self._names = {number: name for number, name, _ in topics}
        self.channels = [(name, kind, counts[number]) for number, name, kind in topics]

    def messages(self, topics: Collection[str]) -> Messages:
        if wanted := [f"{number:d}" for number, name in self._names.items() if name in topics]:
            for number, time_ns, data in self._rows(f"topic_id IN ({','.join(wanted)})"):
                yield self._names[number], time_ns, data

    def _rows(self, condition: str) -> Iterator[tuple[int, int, bytes]]:
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE {condition} ORDER BY "
        try:
            # Not `yield from`, which would close the cursor after its database.
            for row in self._database.execute(  # noqa: UP028
                query + ("id" if self.is_cut_short else "timestamp")
            ):
                yield row
        except sqlite3.DatabaseError:
            if not self.is_cut_short:
                raise


class _Mcap:
    """Read by its index if it has one, and else from its start."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path = path
        file = stack.enter_context(path.open("rb"))
        if file.read(len(_MCAP_MAGIC)) != _MCAP_MAGIC:
            raise InputError("it has no MCAP header")
        file.seek(-len(_MCAP_MAGIC), 2)
        self.is_cut_short = file.read() != _MCAP_MAGIC or file.tell() == len(_MCAP_MAGIC)
        file.seek(0)
        self._reader = make_reader(file)
        summary = None if self.is_cut_short else self._reader.get_summary()
        if summary and summary.statistics and summary.schemas and summary.channels:
            counts = summary.statistics.channel_message_counts
        else:
            summary, counts = self._survey()
        indexes = summary.chunk_indexes
        self._is_indexed = bool(indexes) and all(i.message_index_offsets for i in indexes)
        described = [c for c in summary.channels.values() if c.schema_id in summary.schemas]
        self._topics = {c.id: c.topic for c in described}
        self.is_ros1 = any(c.message_encoding == "ros1" for c in described)
        self.channels = [
            (c.topic, summary.schemas[c.schema_id].name, counts.get(c.id, 0)) for c in described
        ]

    def messages(self, topics: Collection[str]) -> Messages:
        wanted = {number: topic for number, topic in self._topics.items() if topic in topics}
        found: Iterator[McapRecord]
        if self._is_indexed:
            found = (message for *_, message in self._reader.iter_messages(topics=list(topics)))
        else:  # `iter_messages` would hold the whole file, to sort it.
            found = self._records()
        mine = (m for m in found if isinstance(m, Message) and m.channel_id in wanted)
        for message in islice(mine, sum(n for topic, _, n in self.channels if topic in topics)):
            yield wanted[message.channel_id], message.log_time, message.data

    def _survey(self) -> tuple[Summary, dict[int, int]]:
        summary = Summary()
        counts: Counter[int] = Counter()
        # Where a file has no end, its last record may be half there, or filled with zeros.
        with suppress(Exception) if self.is_cut_short else nullcontext():
            for record in self._records():
                if isinstance(record, Message):
                    counts[record.channel_id] += 1
                elif isinstance(record, Channel):
                    summary.channels[record.id] = record
                elif isinstance(record, Schema):
                    summary.schemas[record.id] = record
        return summary, counts

    def _records(self) -> Iterator[McapRecord]:
        with _ExactReader(self._path) as file:
            yield from StreamReader(file).records


class _ExactReader(BufferedReader):
    """mcap would allocate what a cut record claims, and give out the part of it that is there."""

    def __init__(self, path: Path) -> None:
        super().__init__(FileIO(path))
        self._left = path.stat().st_size

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= self._left:
            raise EOFError("a record runs past the end of the file")
        self._left -= size
        return super().read(size)
