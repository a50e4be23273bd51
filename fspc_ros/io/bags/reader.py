"""The messages of a ROS 1 or ROS 2 bag, one at a time."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import zstandard
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from fspc_ros.errors import InputError
from fspc_ros.io.bags.containers.folder import COMPRESSED, storage_files
from fspc_ros.io.bags.containers.mcap import McapStorage
from fspc_ros.io.bags.containers.ros1 import Ros1Storage
from fspc_ros.io.bags.containers.sqlite import SqliteStorage
from fspc_ros.io.bags.containers.storage import Storage
from fspc_ros.io.files import UNPARSED, reading

TF_MESSAGE = "tf2_msgs/msg/TFMessage"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # No CDR message starts so.
_STORAGES: dict[str, Callable[[Path, ExitStack], Storage]] = {
    ".mcap": McapStorage,
    ".db3": SqliteStorage,
    ".bag": Ros1Storage,
    ".active": Ros1Storage,
}

_log = logging.getLogger(__name__)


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
    """A .bag, .db3 or .mcap file, or a ROS 2 bag's folder. Use it in a `with` block.

    Of a recording that was killed, what is whole is read. Unless `quiet`, a warning says so.
    """

    def __init__(self, path: Path, quiet: bool = False) -> None:
        self.path = path
        self._storages: list[Storage] = []
        faults = []
        with ExitStack() as stack:
            for file in storage_files(path) if path.is_dir() else [path]:
                try:
                    with reading(file, UNPARSED):
                        self._storages.append(_open_storage(file, stack))
                except InputError as error:
                    faults.append(str(error))
            if not self._storages:
                raise InputError(faults[0] if faults else f"{path} holds no .db3 or .mcap file")
            self._stack = stack.pop_all()
        faults = [f"{fault}. Going on with the bag's other files" for fault in faults]
        if any(storage.is_cut_short for storage in self._storages):
            faults.append(f"{path} is cut short, as a killed recording is: reading what is whole")
        for fault in () if quiet else faults:
            _log.warning(fault)
        self._ros1 = self._storages[0].is_ros1
        channels = [channel for storage in self._storages for channel in storage.channels]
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
        with reading(self.path, UNPARSED):
            for storage in self._storages:
                for topic, time_ns, data in storage.messages(topics):
                    # Detected from the message, as a file may be named without its metadata.yaml.
                    if not self._ros1 and data[:4] == _ZSTD_MAGIC:
                        data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
                    yield Record(topic, time_ns * 1e-9, data)

    def first(self, topic: str) -> Record:
        for record in self.records([topic]):
            return record
        raise InputError(f"{self.path} has no messages on {topic}, though its index says so")

    def message(self, record: Record) -> Any:
        """Deserialise a message of one of the standard types."""
        store, kind = _typestore(self._ros1), self.topics[record.topic].type
        with reading(self.path, f"a message on {record.topic} is no standard {kind}"):
            return (store.deserialize_ros1 if self._ros1 else store.deserialize_cdr)(
                record.data, kind
            )

    def cdr(self, record: Record) -> bytes:
        """The message as a ROS 2 publisher sends it."""
        if not self._ros1:
            return bytes(record.data)
        with reading(self.path, UNPARSED):
            return bytes(
                _typestore(ros1=False).ros1_to_cdr(record.data, self.topics[record.topic].type)
            )


def _open_storage(path: Path, stack: ExitStack) -> Storage:
    """It stays open until `stack` closes."""
    name = path.name.lower()
    if name.endswith(COMPRESSED):
        unpacked = stack.enter_context(NamedTemporaryFile())  # noqa: SIM115
        with path.open("rb") as packed:
            zstandard.ZstdDecompressor().copy_stream(packed, unpacked)
        unpacked.flush()
        path = Path(unpacked.name)
    storage = _STORAGES[Path(name.removesuffix(COMPRESSED)).suffix](path, stack)
    if storage.is_cut_short and not any(count for *_, count in storage.channels):
        raise InputError("it is cut short before its first whole message")
    return storage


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
