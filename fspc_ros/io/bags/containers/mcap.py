"""MCAP files. rosbags reads neither one that has no end, nor ROS 1 messages in one."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, nullcontext, suppress
from itertools import islice
from pathlib import Path

from mcap.reader import make_reader
from mcap.records import Channel, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader
from mcap.summary import Summary

from fspc_ros.errors import InputError
from fspc_ros.io.bags.containers.storage import ExactReader, Messages

_MCAP_MAGIC = b"\x89MCAP0\r\n"  # A whole file starts and ends with it.


class McapStorage:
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
        with ExactReader(self._path) as file:
            yield from StreamReader(file).records
