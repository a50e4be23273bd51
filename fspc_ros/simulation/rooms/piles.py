"""Small objects on a level surface at z = 0: apart, touching, stacked, leaning and heaped."""

import numpy as np
from numpy.random import Generator

from fspc_ros.geometry.transforms import about_z
from fspc_ros.simulation.catalogue import Model
from fspc_ros.simulation.imaging.raster import sample_surface
from fspc_ros.simulation.mesh import Mesh, bounds, grounded, pick, turned
from fspc_ros.simulation.rooms.occupancy import Occupancy

_HALF_WIDTH, _HEIGHT = 0.75, 0.7


class Pile:
    """Objects gather within about `spread` metres of the origin."""

    def __init__(self, rng: Generator, spread: float) -> None:
        self.rng, self.spread = rng, spread
        self.parts: list[tuple[str, Mesh]] = []
        self._headings: list[float] = []
        self._space = Occupancy(
            (-_HALF_WIDTH, -_HALF_WIDTH, -0.002), (_HALF_WIDTH, _HALF_WIDTH, _HEIGHT), 0.004
        )

    def add(self, model: Model, how: str) -> None:
        """`how` is "apart", "touching", "leaning", "stacked" or "heaped"; it may not fit."""
        rng, how = self.rng, how if self.parts else "apart"
        for attempt in range(8):
            how = "touching" if attempt == 5 and self.parts else how
            mesh, heading = self._resting(model), rng.uniform(0, 2 * np.pi)
            if how == "apart":
                placed = self._apart(turned(mesh, z=heading))
            else:
                neighbour = rng.integers(len(self.parts))
                if rng.random() < 0.6:
                    heading = (
                        self._headings[neighbour]
                        + np.pi / 2 * rng.integers(4)
                        + rng.normal(0, 0.05)
                    )
                low, high = bounds(self.parts[neighbour][1])
                centre = (low + high) / 2 * (1, 1, 0)
                if how == "stacked" and not _can_carry(*self.parts[neighbour], mesh):
                    continue
                if how in ("stacked", "heaped"):
                    placed = self._dropped(mesh, heading, centre, heaped=how == "heaped")
                else:
                    lean = rng.uniform(0.2, 1.1) if how == "leaning" else 0
                    placed = self._pushed(grounded(turned(mesh, -lean)), heading, centre)
            if placed is not None:
                self._space.mark_surface(placed, rng)
                self.parts.append((model.kind, placed))
                self._headings.append(heading)
                return

    def _resting(self, model: Model) -> Mesh:
        """Boxes rest on any face; containers mostly stand."""
        if model.kind in ("package", "book"):
            x, y = pick(self.rng, (0, 0), (np.pi / 2, 0), (np.pi / 2, 0), (0, np.pi / 2))
        elif model.kind in ("can", "bottle", "cup", "mug", "bowl") and self.rng.random() < 0.22:
            x, y = np.pi if model.kind == "bowl" else np.pi / 2, 0
        else:
            return model.triangles
        return grounded(turned(model.triangles, x, y))

    def _probes(self, mesh: Mesh) -> np.ndarray:
        return sample_surface(mesh, 1200, self.rng)

    def _apart(self, mesh: Mesh) -> Mesh | None:
        placed = mesh + np.append(self.rng.uniform(-self.spread, self.spread, 2), 0)
        return placed if self._space.is_free(self._probes(placed)) else None

    def _pushed(self, mesh: Mesh, heading: float, target: np.ndarray) -> Mesh | None:
        across, ahead, _ = about_z(heading).T
        start = turned(mesh, z=heading) + target - 0.35 * ahead + across * self.rng.normal(0, 0.025)
        travel = self._space.slide(self._probes(start), ahead, 0.4)
        if travel is None:
            return None
        placed = start + ahead * (travel - pick(self.rng, 0, 0, 0, self.rng.uniform(0, 0.03)))
        return (
            placed if np.abs(placed[..., :2].mean(axis=(0, 1))).max() < self.spread + 0.12 else None
        )

    def _dropped(self, mesh: Mesh, heading: float, target: np.ndarray, heaped: bool) -> Mesh | None:
        """In a heap, the lowest of several tilts stands in for settling."""
        target = target + np.append(self.rng.normal(0, 0.06 if heaped else 0.012, 2), 0)
        landings = []
        for roll, pitch in [(0, 0), *self.rng.normal(0, 0.4, (7 * heaped, 2))]:
            shape = grounded(turned(mesh, roll, pitch, heading))
            height = shape[..., 2].max()
            lift = _HEIGHT - height - 0.01
            start = shape + target + (0, 0, lift)
            if (fall := self._space.slide(self._probes(start), (0, 0, -1), lift)) is not None:
                landings.append((lift - fall + height / 2, start - (0, 0, fall)))
        level, placed = min(landings, key=lambda landing: landing[0], default=(np.inf, None))
        return placed if level < 0.33 else None


def _can_carry(kind: str, below: Mesh, above: Mesh) -> bool:
    """Whether `below` has a flat top that is not much smaller than `above`."""
    base, load = (np.ptp(bounds(mesh), axis=0) for mesh in (below, above))
    flat = kind in ("package", "book", "can", "bowl", "plate", "parts_bin")
    return flat and base[0] * base[1] > 0.35 * load[0] * load[1]
