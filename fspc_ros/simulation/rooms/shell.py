"""An empty room: floor, walls with doors and windows, ceiling, beams and columns."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from fspc_ros.simulation.mesh import Mesh, box, cylinder, join, mirrored, moved, pick, turned
from fspc_ros.simulation.models.fittings import door_in_frame, window_in_frame


@dataclass(frozen=True)
class Opening:
    kind: str
    along: float
    width: float
    sill: float
    top: float


@dataclass
class Wall:
    """Its own frame is a model's: x along the wall from `middle`, and the room towards -y."""

    middle: np.ndarray
    heading: float
    length: float
    openings: list[Opening] = field(default_factory=list)

    def to_world(self, mesh: Mesh) -> Mesh:
        return moved(turned(mesh, z=self.heading), *self.middle)


class Shell:
    """`parts` holds (class name, mesh) pairs, and `corners` (N, 2) runs anticlockwise."""

    def __init__(self, corners: np.ndarray, height: float, ceiling: bool = True) -> None:
        self.corners, self.height, self.has_ceiling = corners, height, ceiling
        self.size = corners.max(axis=0)
        self.walls = [
            Wall((a + b) / 2, np.arctan2(*(a - b)[::-1]), np.hypot(*(a - b)))
            for a, b in zip(corners, np.roll(corners, -1, axis=0), strict=True)
        ]
        self.parts: list[tuple[str, Mesh]] = []
        self._floor = [self._slab(-0.1)]

    def contains(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        inside = np.zeros(np.broadcast(x, y).shape, bool)
        for (ax, ay), (bx, by) in zip(self.corners, np.roll(self.corners, -1, axis=0), strict=True):
            if ay != by:
                inside ^= ((ay > y) != (by > y)) & (x < ax + (y - ay) * (bx - ax) / (by - ay))
        return inside

    def random_wall(self, rng: Generator) -> Wall:
        ends = np.cumsum([wall.length for wall in self.walls])
        return self.walls[np.searchsorted(ends, rng.uniform(0, ends[-1]))]

    def add_door(self, rng: Generator) -> None:
        width, height = rng.uniform((0.8, 1.98), (1.15, 2.25))
        if not (found := self._open(rng, "door", width, 0, height)):
            return
        wall, along = found
        swing, recess = (
            pick(rng, 0, 0, 0, 1.5, rng.uniform(0.3, 1.6)),
            pick(rng, 0.03, 0.03, 0.08, 0.3),
        )
        door = moved(door_in_frame(rng, width, height, swing), along, recess)
        self.parts.append(("door", wall.to_world(door)))
        self._floor.append(wall.to_world(box(width, 0.5, 0.1, along, 0.25, -0.1)))
        beyond = wall.to_world(box(2.5, 1.6, 0.1, along, 0.85, -0.1))
        if swing and not self.contains(beyond[..., 0], beyond[..., 1]).any():
            self._floor.append(beyond)
            self.parts.append(("wall", wall.to_world(box(2.5, 0.1, self.height, along, 1.7))))

    def add_window(self, rng: Generator) -> None:
        width, sill = rng.uniform(0.6, 2.8), pick(rng, 0.1, *rng.uniform(0.7, 1.2, 4))
        top = self.height - rng.uniform(0.15, 0.6)
        if found := self._open(rng, "window", width, sill, top):
            wall, along = found
            window = moved(
                window_in_frame(rng, width, top - sill), along, rng.uniform(0, 0.18), sill
            )
            self.parts.append(("window", wall.to_world(window)))

    def add_column(self, rng: Generator) -> None:
        width, depth = rng.uniform((0.25, 0.1), (0.7, 0.5))
        wall = self.random_wall(rng)
        along = pick(rng, -1, 1, rng.uniform(-1, 1)) * (wall.length - width) / 2
        if self.size.min() > 5 and rng.random() < 0.4:
            x, y = self.size * rng.uniform(0.3, 0.7, 2)
            shapes = box(width, width, self.height, x, y), cylinder(width / 2, self.height, x, y)
            self.parts.append(("column", pick(rng, *shapes)))
        elif _is_clear(wall, along, width):
            column = box(width, depth, self.height, along, -depth / 2)
            self.parts.append(("column", wall.to_world(column)))

    def add_beam(self, rng: Generator) -> None:
        wall, (depth, drop) = self.random_wall(rng), rng.uniform((0.15, 0.15), (0.7, 0.55))
        away = pick(rng, depth / 2, depth / 2, rng.uniform(0.3, 0.7) * self.size.min())
        drop = min(drop, self.height - 2.1)
        beam = box(wall.length, depth, drop, 0, -away, self.height - drop)
        self.parts.append(("beam", wall.to_world(beam)))

    def surfaces(self, rng: Generator) -> list[tuple[str, Mesh]]:
        """The floor, the walls around their openings, and the ceiling."""
        skirting = pick(rng, 0, rng.uniform(0.05, 0.14))
        parts = [("floor", join(*self._floor))]
        parts += [("wall", wall.to_world(self._wall_mesh(wall, skirting))) for wall in self.walls]
        if self.has_ceiling:
            parts.append(("ceiling", self._slab(self.height)))
        return parts

    def _slab(self, z: float) -> Mesh:
        width, depth = self.size
        return box(width, depth, 0.1, width / 2, depth / 2, z)

    def _open(
        self, rng: Generator, kind: str, width: float, sill: float, top: float
    ) -> tuple[Wall, float] | None:
        for _ in range(6):
            wall = self.random_wall(rng)
            along = np.clip(rng.uniform(-1.4, 1.4), -1, 1) * (wall.length - width - 0.2) / 2
            if wall.length > width + 0.2 and _is_clear(wall, along, width):
                wall.openings.append(Opening(kind, along, width, sill, top))
                return wall, along
        return None

    def _wall_mesh(self, wall: Wall, skirting: float) -> Mesh:
        def panel(left: float, right: float, low: float, high: float) -> Mesh:
            face = box(right - left, 0.001, high - low, (left + right) / 2, 0, low)
            if low == 0 and skirting:
                return join(face, box(right - left, 0.03, skirting, (left + right) / 2))
            return face

        pieces, left = [], -wall.length / 2
        for hole in sorted(wall.openings, key=lambda opening: opening.along):
            start, end = hole.along - hole.width / 2, hole.along + hole.width / 2
            pieces += [panel(left, start, 0, self.height), panel(start, end, hole.top, self.height)]
            jambs = mirrored(
                box(0.001, 0.32, hole.top - hole.sill, hole.width / 2, 0.16, hole.sill)
            )
            pieces += [
                moved(jambs, hole.along),
                box(hole.width, 0.32, 0.001, hole.along, 0.16, hole.top),
            ]
            if hole.sill:
                ledge = box(hole.width, 0.32, 0.001, hole.along, 0.16, hole.sill)
                pieces += [panel(start, end, 0, hole.sill), ledge]
            left = end
        return join(*pieces, panel(left, wall.length / 2, 0, self.height))


def _is_clear(wall: Wall, along: float, width: float) -> bool:
    return all(abs(along - hole.along) > (width + hole.width) / 2 + 0.1 for hole in wall.openings)


def rectangle(width: float, depth: float) -> np.ndarray:
    return np.array([(0, 0), (width, 0), (width, depth), (0, depth)], float)


def random_shell(rng: Generator, width: float, depth: float, doors: int, windows: int) -> Shell:
    """A rectangle, some of whose corners are notched or cut off."""
    plain, corners = rectangle(width, depth), []
    for i, corner in enumerate(plain):
        back, ahead = (plain[[i - 1, (i + 1) % 4]] - corner) * rng.uniform(0.1, 0.42, (2, 1))
        notch = [corner + back, corner + back + ahead, corner + ahead]
        reshaped = min(width, depth) > 2.8 and rng.random() < 0.15
        corners += pick(rng, notch, notch, notch, notch[::2]) if reshaped else [corner]
    shell = Shell(np.array(corners), rng.triangular(2.35, 2.6, 3.5), ceiling=rng.random() < 0.85)
    for add, count in (
        (shell.add_door, doors),
        (shell.add_window, windows),
        (shell.add_column, pick(rng, 0, 0, 0, 1, 2)),
        (shell.add_beam, pick(rng, 0, 0, 0, 1, 2)),
    ):
        for _ in range(count):
            add(rng)
    return shell
