"""Data augmentation of training rooms."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fspc_ros.geometry.boxes import fit_box
from fspc_ros.geometry.transforms import about_z
from fspc_ros.semantics.room import UNLABELLED, Room

_LEAST_STRETCH, _MOST_STRETCH = (0.8, 0.8, 0.9), (1.2, 1.2, 1.1)
_WALL_THICKNESS = (0.08, 0.35)  # metres
_NEIGHBOUR_DEPTH = 1.5
_NEIGHBOUR_CHANCE = 0.7  # for each side


def augmented(tile: Room, count: int, rng: np.random.Generator) -> Iterator[Room]:
    """The tile, then turned and stretched copies: these vary furniture sizes and patches."""
    yield tile
    for copy in range(1, count):
        room = _among_neighbours(tile, rng) if copy % 2 else tile
        warp = about_z(rng.uniform(0, 2 * np.pi)) * rng.uniform(_LEAST_STRETCH, _MOST_STRETCH)
        yield replace(room, xyz=room.xyz @ warp.astype(np.float32))


def _among_neighbours(tile: Room, rng: np.random.Generator) -> Room:
    """With unlabelled strips of itself behind its walls.

    Rooms are labelled one by one, but the model is then run on buildings. Without this it would
    learn that a wall is what has nothing behind it.
    """
    box = fit_box(tile.xyz[:: 1 + len(tile.xyz) // 5000])
    rows, shifts = [np.arange(len(tile.xyz))], [np.zeros(3)]
    for axis, size in zip(box.rotation.T[:2], box.size, strict=False):
        for outwards in (axis, -axis):
            if rng.random() < _NEIGHBOUR_CHANCE:
                depths = (tile.xyz - box.center) @ outwards + size / 2
                rows.append(np.flatnonzero(depths < _NEIGHBOUR_DEPTH))
                shifts.append(outwards * (size + rng.uniform(*_WALL_THICKNESS)))
    room = tile.take(np.concatenate(rows))
    room.labels[len(tile.xyz) :] = UNLABELLED
    moves = np.repeat(np.array(shifts, np.float32), [len(each) for each in rows], axis=0)
    return replace(room, xyz=room.xyz + moves)
