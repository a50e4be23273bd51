"""ROS 1's .bag files. rosbags needs the index at their end, which a killed recording lacks."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1 import Reader, ReaderError
from rosbags.rosbag1.reader import Header, RecordType, decompressors, normalize, read_uint32

from fspc_ros.io.bags.containers.storage import ExactReader, Messages


class Ros1Storage:
    is_ros1, is_cut_short = True, False

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path = path
        try:
            self._reader = stack.enter_context(Reader(path))
        except ReaderError as error:
            if "index" not in str(error):
                raise
            self.is_cut_short = True
            self._survey()
        else:
            self.channels = [(c.topic, c.msgtype, c.msgcount) for c in self._reader.connections]

    def messages(self, topics: Collection[str]) -> Messages:
        if self.is_cut_short:
            count = sum(n for topic, _, n in self.channels if topic in topics)
            yield from islice((m for m in self._unindexed_messages() if m[0] in topics), count)
        elif wanted := [c for c in self._reader.connections if c.topic in topics]:
            for connection, time_ns, data in self._reader.messages(wanted):
                yield connection.topic, time_ns, data

    def _survey(self) -> None:
        self._types: dict[str, str] = {}
        counts: Counter[str] = Counter()
        with suppress(Exception):  # The walk ends at the record that is not whole.
            for topic, _, _ in self._unindexed_messages():
                counts[topic] += 1
        self.channels = [(topic, self._types[topic], count) for topic, count in counts.items()]

    def _unindexed_messages(self) -> Messages:
        topics: dict[int, str] = {}
        with ExactReader(self._path) as file:
            file.read(len("#ROSBAG V2.0\n"))
            for header, data in _records(file, self._path.stat().st_size):
                if header.get_uint8("op") == RecordType.CONNECTION:
                    topic = topics[header.get_uint32("conn")] = normalize(
                        header.get_string("topic")
                    )
                    # Its data is laid out as a header is.
                    details = Header.read(BytesIO(len(data).to_bytes(4, "little") + data))
                    self._types[topic] = details.get_string("type")
                elif header.get_uint8("op") == RecordType.MSGDATA:
                    yield topics[header.get_uint32("conn")], header.get_time("time"), data


def _records(file: BinaryIO, end: int) -> Iterator[tuple[Header, bytes]]:
    """Each record, with those of a chunk in its place."""
    while file.tell() < end:
        header, size = Header.read(file), read_uint32(file)
        if header.get_uint8("op") != RecordType.CHUNK:
            yield header, file.read(size)
        # The records of a plain chunk simply follow, even if its size was never filled in.
        elif (compression := header.get_string("compression")) != "none":
            chunk = decompressors[compression](file.read(size))
            yield from _records(BytesIO(chunk), len(chunk))
