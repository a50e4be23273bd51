"""Map files: a NumPy archive of shapes and views under a JSON header, and JSON for other programs.

A map file holds points, and no labels or features, so it suits any bank and any encoder.
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, BinaryIO, NamedTuple
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from fspc_ros.errors import InputError
from fspc_ros.geometry.boxes import Box
from fspc_ros.geometry.transforms import pose_from
from fspc_ros.io.files import reading, writing
from fspc_ros.mapping.snapshot import Snapshot
from fspc_ros.mapping.tracking.evidence import Glimpse
from fspc_ros.mapping.tracking.shape import MAX_POINTS
from fspc_ros.mapping.tracking.track import Track

FORMAT_VERSION = 1
MAX_BYTES = 2**32  # unpacked
_FORMAT = "fspc_ros_map"
_JSON_START = f'{{\n "{_FORMAT}"'.encode()

Vector = tuple[float, float, float]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _StoredView(_Record):
    points: int = Field(ge=1)
    bearing: Vector
    radius: float = Field(ge=0)
    quality: float = Field(gt=0, le=1)


class _StoredObject(_Record):
    id: int = Field(ge=1, lt=2**31)
    center: Vector
    size: Vector
    quaternion: tuple[float, float, float, float]
    points: int = Field(ge=1, le=MAX_POINTS)
    sightings: int = Field(ge=1)
    stamp: float
    range: float = Field(gt=0)
    views: Annotated[list[_StoredView], Field(min_length=1)]
    # Each exemplar's id and time, which together find it in its own bank only.
    lessons: list[tuple[int, float]]


class _Header(_Record):
    version: int
    frame_id: str
    objects: list[_StoredObject]


class Contents(NamedTuple):
    """What a map file holds."""

    header: _Header
    shapes: list[np.ndarray]
    views: list[np.ndarray]


def contents_of(frame_id: str, tracks: Iterable[Track], times: Mapping[int, float]) -> Contents:
    """A snapshot to write. `times` gives each exemplar's time by its id."""
    objects, shapes, views = [], [], []
    for track in tracks:
        glimpses, box = track.evidence.good_glimpses(track.radius), track.box
        stored_views = [
            _StoredView(
                points=len(each.points),
                bearing=each.bearing,
                radius=each.radius,
                quality=each.quality,
            )
            for each in glimpses
        ]
        objects.append(
            _StoredObject(
                id=track.id,
                center=track.centre,
                size=box.size.tolist(),
                quaternion=box.quaternion.tolist(),
                points=len(track.shape),
                sightings=track.sightings,
                stamp=track.stamp,
                range=track.seen_range,
                views=stored_views,
                lessons=[(each, times[each]) for each in track.evidence.lessons if each in times],
            )
        )
        shapes.append(track.shape)
        views += [each.points for each in glimpses]
    return Contents(
        _Header(version=FORMAT_VERSION, frame_id=frame_id, objects=objects), shapes, views
    )


def tracks_of(contents: Contents, features: np.ndarray, times: Mapping[int, float]) -> list[Track]:
    """The stored objects, unlabelled as yet. `features` has a row for each of `contents.views`."""
    views = zip(contents.views, features, strict=True)
    tracks = []
    for stored, shape in zip(contents.header.objects, contents.shapes, strict=True):
        track = Track(stored.id, shape)
        rotation = pose_from(stored.center, stored.quaternion)[:3, :3]
        track.place(Box(np.array(stored.center), np.array(stored.size), rotation))
        track.confirmed = track.settled = track.loaded = True
        track.sightings = stored.sightings
        track.gain(stored.sightings)
        track.stamp, track.seen_range = stored.stamp, stored.range
        track.seen_centre = track.centre
        track.seen_spread = float(np.linalg.norm(shape[:, :3].std(axis=0))) + 1e-3
        track.evidence.lessons = [each for each, time in stored.lessons if times.get(each) == time]
        track.evidence.glimpses = [
            Glimpse(*next(views), each.bearing, each.radius, each.quality) for each in stored.views
        ]
        tracks.append(track)
    return tracks


def write_map(path: str | Path, contents: Contents) -> None:
    arrays: dict[str, Any] = {
        _FORMAT: np.frombuffer(contents.header.model_dump_json().encode(), np.uint8),
        "shapes": np.concatenate([np.empty((0, 4)), *contents.shapes]),
        "views": np.concatenate([np.empty((0, 3), np.float32), *contents.views]),
    }
    _replace(
        path, lambda old: _gives_way(old, contents.header), lambda file: np.savez(file, **arrays)
    )


def read_map(path: str | Path) -> Contents:
    path = Path(path).expanduser()
    with reading(path):
        if not _is_map(path):
            raise InputError("it is not a whole fspc_ros map file (a JSON export can't be loaded)")
        with np.load(path, allow_pickle=False) as archive:
            header = _header_of(archive)
            for each in header.objects:
                pose_from(each.center, each.quaternion)  # raises unless it is a rotation
            shapes = [each.points for each in header.objects]
            views = [view.points for each in header.objects for view in each.views]
            return Contents(
                header,
                _split(archive["shapes"].astype(np.float64), shapes, 4),
                _split(archive["views"].astype(np.float32), views, 3),
            )


def write_json(path: str | Path, view: Snapshot) -> None:
    objects = [found.as_json() for found in view.objects]
    fields = {_FORMAT: FORMAT_VERSION, "frame_id": view.frame_id, "objects": objects}
    text = json.dumps(fields, indent=1, ensure_ascii=False) + "\n"
    _replace(path, _is_export, lambda file: file.write(text.encode()))


def _split(rows: np.ndarray, counts: list[int], columns: int) -> list[np.ndarray]:
    if rows.shape != (sum(counts), columns) or not (np.abs(rows) < 1e9).all():
        raise InputError("its points do not match its header")
    return [np.array(part, order="C") for part in np.split(rows, np.cumsum(counts, dtype=int))[:-1]]


def _is_map(path: Path) -> bool:
    if not (path.is_file() and is_zipfile(path)):
        return False
    with ZipFile(path) as archive:
        return f"{_FORMAT}.npy" in archive.namelist()


def _gives_way(path: Path, new: _Header) -> bool:
    """Whether a file is a map. Raises if its objects would be lost to what can't be their heir."""
    if not _is_map(path):
        return False
    with reading(path), np.load(path, allow_pickle=False) as archive:
        old = _header_of(archive)
    if old.objects and (not new.objects or new.frame_id != old.frame_id):
        raise InputError(
            f"it holds {len(old.objects)} object(s) in '{old.frame_id}', and this map has "
            f"{len(new.objects)} in '{new.frame_id}': choose another name, or delete the file"
        )
    return True


def _header_of(archive: Any) -> _Header:
    if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
        raise InputError(f"it unpacks to over the limit of {MAX_BYTES:,} bytes")
    fields = json.loads(archive[_FORMAT].tobytes())
    if fields["version"] > FORMAT_VERSION:
        raise InputError(
            f"it has map format {fields['version']}, and this fspc_ros reads up to "
            f"{FORMAT_VERSION}: upgrade fspc_ros"
        )
    return _Header(**fields)


def _is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_JSON_START)) == _JSON_START


def _replace(
    name: str | Path, is_ours: Callable[[Path], bool], write: Callable[[BinaryIO], object]
) -> None:
    """Write whole or not at all, and never over a file of another kind, such as the bank."""
    try:
        path = Path(name).expanduser().resolve()
        if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
            raise InputError("something else is there, and was left as it is: choose another name")
    except (OSError, ValueError, BadZipFile) as error:
        raise InputError(f"cannot write {name}: {error}") from error
    with writing(path) as draft, draft.open("wb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())
