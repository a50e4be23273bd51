"""Questions that users ask of a map."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fspc_ros.errors import InputError
from fspc_ros.mapping.track import Track
from fspc_ros.mapping.view import TrackedObject

_CLICK_REACH = 5  # cells


def nearest_first(
    objects: Sequence[TrackedObject], label: str, near: ArrayLike
) -> list[TrackedObject]:
    """Those with the label, in any letter case. An empty label stands for all."""
    point, wanted = _point(near), _folded(label)
    found = [each for each in objects if not wanted or _folded(each.label) == wanted]
    return sorted(found, key=lambda each: float(np.linalg.norm(each.box.center - point)))


def track_at(tracks: Sequence[Track], where: ArrayLike, cell: float) -> Track:
    """The object that a point is on, in or near."""
    point = _point(where)
    if not tracks:
        raise InputError("no object has been seen yet")
    gaps = [float(track.box.distance(point)) for track in tracks]
    near = [each for each in zip(tracks, gaps, strict=True) if each[1] <= _CLICK_REACH * cell]
    if not near:
        x, y, z = point
        raise InputError(
            f"no object is at ({x:.2f}, {y:.2f}, {z:.2f}): the nearest is {min(gaps):.2f} m away"
        )
    # Boxes overlap, as a table's does a chair's, so the surface decides.
    return min(
        near, key=lambda each: np.linalg.norm(each[0].points() - point, axis=1).min() + each[1]
    )[0]


def worth_naming(tracks: Sequence[Track]) -> list[Track]:
    """Those that the user has not named, less the scraps that few frames took for objects."""
    unnamed = [track for track in tracks if not track.evidence.taught]
    enough = max((track.support for track in unnamed), default=0) / 4
    return [track for track in unnamed if track.support >= enough]


def _point(value: ArrayLike) -> np.ndarray:
    point = np.asarray(value, np.float64)
    if point.shape != (3,) or not (np.abs(point) < 1e12).all():
        raise InputError(f"a point is three finite numbers, not {value!r}")
    return point


def _folded(label: str) -> str:
    return unicodedata.normalize("NFC", label.strip()).casefold()
