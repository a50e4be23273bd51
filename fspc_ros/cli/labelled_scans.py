"""The labelled scans that a command trains or evaluates on."""

from collections.abc import Sequence
from pathlib import Path

from fspc_ros.cli.batch import Batch
from fspc_ros.semantics.dataset import Dataset, find_rooms, join_rooms, read_room


def read_scans(
    batch: Batch, paths: Sequence[Path], label_field: str | None, unit: str
) -> tuple[Dataset, list[Path]]:
    """The rooms in or below `paths` that can be read, and the path of each."""
    read = batch.map(lambda path: read_room(path, label_field, unit), find_rooms(paths))
    return join_rooms(list(read.values())), list(read)
