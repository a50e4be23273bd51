"""One file of a bag, opened by its name."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import NamedTemporaryFile

import zstandard

from fspc_ros.errors import InputError
from fspc_ros.io.bags.containers.folder import COMPRESSED
from fspc_ros.io.bags.containers.mcap import McapStorage
from fspc_ros.io.bags.containers.ros1 import Ros1Storage
from fspc_ros.io.bags.containers.sqlite import SqliteStorage
from fspc_ros.io.bags.containers.storage import Storage

_STORAGES: dict[str, Callable[[Path, ExitStack], Storage]] = {
    ".mcap": McapStorage,
    ".db3": SqliteStorage,
    ".bag": Ros1Storage,
    ".active": Ros1Storage,
}


def open_storage(path: Path, stack: ExitStack) -> Storage:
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
