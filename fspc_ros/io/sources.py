"""Scans from whatever a user points at: a bag, a cloud file, or a folder of either."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import Scan
from fspc_ros.io.files import FORMATS, read_points

BAG_SUFFIXES = (".bag", ".db3", ".mcap")
# In a folder, such a file is a cloud only if nothing else there is: most are notes.
_DOUBTFUL_SUFFIX = ".txt"


def scans(
    path: Path | str, topic: str | None = None, fixed_frame: str | None = None
) -> Iterator[Scan]:
    """Each cloud in turn. `topic` and `fixed_frame` apply to bags, and are found if not given."""
    for source in find_sources(path):
        if is_bag(source):
            from fspc_ros.io.bag import Bag
            from fspc_ros.io.bag_scans import BagScans

            with Bag(source) as bag:
                yield from BagScans(bag, topic, fixed_frame)
        else:
            is_las = FORMATS.get(source.suffix.lower()) == "las"  # Its z is a height by definition.
            up = np.array([0.0, 0.0, 1.0]) if is_las else None
            yield Scan(read_points(source), str(source), up=up)


def count_scans(source: Path, topic: str | None = None) -> int:
    """How many clouds one bag or file holds, without reading them."""
    if not is_bag(source):
        return 1
    from fspc_ros.io.bag import Bag
    from fspc_ros.io.bag_topics import choose_topic

    with Bag(source) as bag:
        return bag.topics[choose_topic(bag, topic)].count


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() if path.is_dir() else path.suffix in BAG_SUFFIXES


def find_sources(path: Path | str) -> list[Path]:
    """The bags and cloud files at or under a path, in natural order: scan2 before scan10."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.name == "metadata.yaml":
        return [path.parent]
    if not path.is_dir() or is_bag(path):
        return [path]
    found = list(_walk(path))
    if not found:
        raise InputError(
            f"{path} holds no bag or cloud file ({', '.join([*BAG_SUFFIXES, *FORMATS])})"
        )
    return [source for source in found if source.suffix.lower() != _DOUBTFUL_SUFFIX] or found


def _walk(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir(), key=_natural_key):
        if entry.name.startswith("."):
            continue
        if is_bag(entry) or (entry.is_file() and entry.suffix.lower() in FORMATS):
            yield entry
        elif entry.is_dir() and not (
            entry.is_symlink() and folder.resolve().is_relative_to(entry.resolve())
        ):
            yield from _walk(entry)


def _natural_key(path: Path) -> list[str | int]:
    parts = re.split(r"([0-9]+)", path.name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
