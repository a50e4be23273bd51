"""Labelled objects in a folder that holds one subfolder a class, as ModelNet does."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.fewshot.clouds import KEPT_POINTS, kept_points
from fspc_ros.fewshot.labels import Spellings
from fspc_ros.geometry.transforms import upright_rotation
from fspc_ros.io.cloud import METRES_PER_UNIT
from fspc_ros.io.files import declared_up, read_points
from fspc_ros.io.sources import find_sources, found_or_itself

_TEST_FOLDERS = {"test", "val", "valid", "validation"}


def list_objects(folder: Path, classes: Collection[str] = ()) -> list[tuple[Path, str]]:
    """Each file at any depth in a subfolder, and its class. `classes` picks among subfolders.

    The class folders may also lie one level down, in folders named train and test.
    """
    subfolders = _subfolders(folder)
    if {subfolder.name.lower() for subfolder in subfolders} <= {"train", *_TEST_FOLDERS}:
        subfolders = [inner for split in subfolders for inner in _subfolders(split)]
    if not subfolders:
        raise InputError(f"{folder} has no subfolders; put each class's files in one of its name")
    spelt = Spellings().of
    named = [(subfolder, spelt(subfolder.name)) for subfolder in subfolders]
    classes = [spelt(name) for name in classes]
    check_classes(classes, {label for _, label in named}, folder)
    return [
        (path, label)
        for subfolder, label in named
        if not classes or label in classes
        for path in found_or_itself(subfolder, find_sources)
    ]


def _subfolders(folder: Path) -> list[Path]:
    entries = sorted(folder.iterdir())
    return [e for e in entries if e.is_dir() and not e.name.startswith((".", "__MACOSX"))]


def is_test(path: Path, folder: Path) -> bool:
    """Whether a file of the data set lies in a folder named test or val."""
    return any(part.lower() in _TEST_FOLDERS for part in path.relative_to(folder).parts[:-1])


def check_classes(wanted: Collection[str], present: Collection[str], source: Path) -> None:
    if missing := [name for name in wanted if name not in present]:
        known = ", ".join(sorted(present)) or "none"
        raise InputError(f"{source} has no class {', '.join(missing)}; it has {known}")


def read_object(
    path: Path, unit: str = "m", up: tuple[float, float, float] | None = None
) -> np.ndarray:
    """At most 1,024 points of a cloud or of a mesh's surface, in metres with z up."""
    find_sources(path)  # Says so if this is a class's folder with nothing in it.
    points = read_points(path, KEPT_POINTS)
    try:
        points = kept_points(points)
    except InputError as error:
        raise InputError(f"{path} is no object: {error}") from None
    upright = upright_rotation(up or declared_up(path) or (0, 0, 1))
    return (points @ upright.T * METRES_PER_UNIT[unit]).astype(np.float32)
