"""The messages of a ROS 1 or ROS 2 bag, one at a time."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mcap.reader import McapReader, make_reader
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from fspc_ros.errors import InputError
from fspc_ros.io.files import reading

TF_MESSAGE = "tf2_msgs/msg/TFMessage"


@dataclass(frozen=True)
class Topic:
    type: str  # as ROS 2 spells it: sensor_msgs/msg/PointCloud2
    count: int


@dataclass(frozen=True)
class Record:
    topic: str
    time: float  # when it was recorded, in seconds
    data: bytes


class Bag:
    """A .bag, .db3 or .mcap file, or a ROS 2 bag's folder. Use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._mcap: McapReader | None = None
        with reading(path), ExitStack() as stack:
            if path.suffix == ".mcap" and path.is_file():
                mcap = make_reader(stack.enter_context(path.open("rb")))
                # rosbags reads MCAP only with ROS 2 messages inside.
                self._mcap = mcap if mcap.get_header().profile != "ros2" else None
            if self._mcap:
                self._ros1, channels = _mcap_channels(self._mcap)
            else:
                self._ros1 = path.suffix == ".bag" and path.is_file()
                reader: Any = rosbag1.Reader(path) if self._ros1 else rosbag2.Reader(path)
                self._reader = stack.enter_context(reader)
                channels = [(c.topic, c.msgtype, c.msgcount) for c in reader.connections]
            self._stack = stack.pop_all()
        counts: Counter[str] = Counter()
        for name, _, count in channels:
            counts[name] += count
        self.topics = {name: Topic(_type_name(kind), counts[name]) for name, kind, _ in channels}

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def topics_of(self, *types: str) -> list[str]:
        """The names of the topics that have messages of these types."""
        return sorted(name for name, t in self.topics.items() if t.type in types and t.count)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The serialised messages of some topics, in the order of recording."""
        if not topics:
            return
        with reading(self.path):
            if self._mcap:
                for _, channel, message in self._mcap.iter_messages(topics=list(topics)):
                    yield Record(channel.topic, message.log_time * 1e-9, message.data)
            else:
                wanted = [c for c in self._reader.connections if c.topic in topics]
                for connection, time_ns, data in self._reader.messages(wanted):
                    yield Record(connection.topic, time_ns * 1e-9, data)

    def first(self, topic: str) -> Record:
        for record in self.records([topic]):
            return record
        raise InputError(f"{self.path} has no messages on {topic}, though its index says so")

    def message(self, record: Record) -> Any:
        """Deserialise a message of one of the standard types."""
        store, kind = _typestore(self._ros1), self.topics[record.topic].type
        with reading(self.path):
            return (store.deserialize_ros1 if self._ros1 else store.deserialize_cdr)(
                record.data, kind
            )

    def cdr(self, record: Record) -> bytes:
        """The message as a ROS 2 publisher sends it."""
        if not self._ros1:
            return bytes(record.data)
        with reading(self.path):
            return bytes(
                _typestore(ros1=False).ros1_to_cdr(record.data, self.topics[record.topic].type)
            )


def _mcap_channels(mcap: McapReader) -> tuple[bool, list[tuple[str, str, int]]]:
    """Whether the messages are ROS 1's, and each channel's topic, type and count."""
    summary = mcap.get_summary()
    if summary is None or summary.statistics is None:
        raise InputError("it has no index, which `mcap recover` can rebuild")
    counts = summary.statistics.channel_message_counts
    channels = [c for c in summary.channels.values() if c.schema_id]
    described = [
        (c.topic, summary.schemas[c.schema_id].name, counts.get(c.id, 0)) for c in channels
    ]
    return any(channel.message_encoding == "ros1" for channel in channels), described


def _type_name(name: str) -> str:
    name = name.replace("/", "/msg/") if name.count("/") == 1 else name
    return TF_MESSAGE if name == "tf/msg/tfMessage" else name  # The same, from before tf2.


@cache
def _typestore(ros1: bool) -> Typestore:
    """The standard types, which no distribution has changed. Many bags carry no definitions."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if TF_MESSAGE not in store.types:
        store.register(
            get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF_MESSAGE)
        )
    return store
