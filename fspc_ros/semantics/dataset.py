"""Labelled rooms on disk: S3DIS's folders, and cloud files with a label field."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import METRES_PER_UNIT, Cloud
from fspc_ros.io.files import read_cloud, reading
from fspc_ros.io.sources import each_once, files_below
from fspc_ros.semantics.room import UNLABELLED, Room, as_labels, checked_room

ANNOTATIONS = "Annotations"  # In S3DIS, a room's folder of one CLASS_NUMBER.txt an object.
LABEL_FIELDS = ("label", "labels", "class", "semantic", "classification")
INSTANCE_FIELDS = ("instance", "instances", "instance_id")


@dataclass(frozen=True, eq=False)
class Dataset:
    rooms: list[Room]
    names: dict[int, str]  # of the classes, which have one number across all rooms


@dataclass(frozen=True, eq=False)
class RoomFile:
    """A room as it is stored."""

    path: Path
    cloud: Cloud
    labels: np.ndarray | None
    instances: np.ndarray | None
    label_field: str = ""
    names: dict[int, str] = field(default_factory=dict)  # of every label in it

    def room(self, unit: str = "m") -> Room:
        xyz = self.cloud.xyz if unit == "m" else self.cloud.xyz * METRES_PER_UNIT[unit]
        room = checked_room(xyz, self.labels, self.cloud.colors)
        return replace(room, instances=self.instances, name=self.path.name)


def read_dataset(paths: Sequence[Path], label_field: str | None = None, unit: str = "m") -> Dataset:
    """Every room in or below `paths`."""
    return join_rooms([read_room(path, label_field, unit) for path in find_rooms(paths)])


def read_room(path: Path, label_field: str | None, unit: str) -> tuple[Room, dict[int, str]]:
    """A room, and the names of its labels."""
    source = read_room_file(path, label_field)
    return source.room(unit), source.names


def join_rooms(read: Sequence[tuple[Room, dict[int, str]]]) -> Dataset:
    """Classes are matched by name; a bare number stays itself."""
    numbers: dict[str, int] = {}
    # Unnamed classes keep their numbers. A named class keeps its own if that is still free.
    pairs = {pair for _, names in read for pair in names.items()}
    for number, name in sorted(pairs, key=lambda pair: (str(pair[0]) != pair[1], pair)):
        if name not in numbers:
            taken = numbers.values()
            numbers[name] = max(taken) + 1 if number in taken else number
    rooms = [
        replace(room, labels=renumbered(room.labels, {k: numbers[v] for k, v in names.items()}))
        for room, names in read
    ]
    return Dataset(rooms, dict(sorted((number, name) for name, number in numbers.items())))


def renumbered(labels: np.ndarray, numbers: dict[int, int]) -> np.ndarray:
    """Labels that `numbers` lacks become UNLABELLED."""
    found, rows = np.unique(labels, return_inverse=True)
    return np.array([numbers.get(old, UNLABELLED) for old in found.tolist()], np.int32)[rows]


def find_rooms(paths: Sequence[Path]) -> list[Path]:
    """Cloud files and S3DIS room folders, each once, absolute and in natural order."""
    return each_once(paths, _rooms_at)


def _rooms_at(path: Path) -> list[Path]:
    found = files_below(path, _is_s3dis) if path.is_dir() and not _is_s3dis(path) else [path]
    if not found:
        raise InputError(f"{path} holds neither cloud files nor S3DIS rooms")
    return found


def _is_s3dis(path: Path) -> bool:
    return (path / ANNOTATIONS).is_dir()


def read_room_file(path: Path, label_field: str | None = None) -> RoomFile:
    """A cloud file or an S3DIS room. Without `label_field`, the first of `LABEL_FIELDS` counts."""
    cloud, names = _read_annotations(path) if path.is_dir() else (read_cloud(path), {})
    fields = {plain_name(name): values for name, values in cloud.fields.items()}
    if label_field and plain_name(label_field) not in fields:
        has = ", ".join(cloud.fields) or "none"
        raise InputError(f"{path} has no field {label_field!r}; it has: {has}")
    wanted = [plain_name(label_field)] if label_field else LABEL_FIELDS
    chosen = next((name for name in wanted if name in fields), "")
    instance = next((name for name in INSTANCE_FIELDS if name in fields), "")
    with reading(path):
        labels = as_labels(fields[chosen]) if chosen else None
        instances = as_labels(fields[instance]) if instance else None
    if labels is None:
        return RoomFile(path, cloud, None, instances)
    if chosen == "classification":
        labels[labels == 0] = UNLABELLED  # LAS's "never classified"
    known = names or _read_legend(path, chosen)
    names = {n: known.get(n, str(n)) for n in np.unique(labels[labels >= 0]).tolist()}
    return RoomFile(path, cloud, labels, instances, chosen, names)


def _read_legend(cloud_file: Path, label_field: str) -> dict[int, str]:
    path = legend_path(cloud_file)
    if not path.exists():
        return {}
    with reading(path):
        legend = json.loads(path.read_bytes())
        if not isinstance(legend, dict) or not all(isinstance(v, dict) for v in legend.values()):
            raise InputError('it must look like {"label": {"0": "floor", "1": "wall"}}')
        names = {plain_name(key): value for key, value in legend.items()}.get(label_field, {})
        return {int(number): " ".join(str(name).split()) for number, name in names.items() if name}


def plain_name(name: str) -> str:
    """CloudCompare saves the field `label` as `scalar_label`, or `scalar_Label`."""
    return name.lower().removeprefix("scalar_")


def legend_path(cloud_file: Path) -> Path:
    """The JSON file beside a cloud that names the numbers in its label fields."""
    return cloud_file.with_name(f"{cloud_file.name}.classes.json")


def _read_annotations(folder: Path) -> tuple[Cloud, dict[int, str]]:
    _rooms_at(folder)  # Raises if the folder holds no room.
    paths = sorted((folder / ANNOTATIONS).glob("[!.]*.txt"))
    if not paths:
        raise InputError(f"{folder / ANNOTATIONS} holds no objects (such as chair_1.txt)")
    objects = [read_cloud(path) for path in paths]
    names, classes = np.unique([p.stem.rsplit("_", 1)[0] for p in paths], return_inverse=True)
    instances = np.repeat(np.arange(len(paths), dtype=np.int32), [len(o.xyz) for o in objects])
    colors = [o.colors for o in objects if o.colors is not None]
    cloud = Cloud(
        np.concatenate([o.xyz for o in objects]),
        np.concatenate(colors) if len(colors) == len(objects) else None,
        {"label": classes.astype(np.int32)[instances], "instance": instances},
    )
    return cloud, dict(enumerate(names.tolist()))
