"""Which space is taken, so that objects can touch without passing through each other."""

import numpy as np
from numpy.typing import ArrayLike

from fspc_ros.geometry.jit import kernel
from fspc_ros.simulation.imaging.raster import cumulative_areas, sample_surface
from fspc_ros.simulation.mesh import Mesh


class Occupancy:
    """A grid of cubes between two corners. Everything outside it counts as taken."""

    def __init__(self, low: ArrayLike, high: ArrayLike, cell: float) -> None:
        self.low, self.cell = np.asarray(low, float), cell
        self.taken = np.zeros(np.ceil((high - self.low) / cell).astype(int), np.bool_)

    def mark(self, points: np.ndarray) -> None:
        _mark(self.taken, self._in_cells(points))

    def mark_surface(self, mesh: Mesh, rng: np.random.Generator) -> None:
        area = cumulative_areas(mesh.astype(np.float32))[-1]
        self.mark(sample_surface(mesh, int(area / self.cell**2) + 50, rng))

    def is_free(self, points: np.ndarray) -> bool:
        return _free_steps(self.taken, self._in_cells(points), np.zeros(3), 1) == 1

    def slide(self, points: np.ndarray, direction: ArrayLike, limit: float) -> float | None:
        """How far, up to `limit`, the points go along a unit vector; None if they start blocked."""
        wanted = int(2 * limit / self.cell) + 1
        steps = _free_steps(self.taken, self._in_cells(points), np.divide(direction, 2), wanted)
        # Marked cells stand proud of the surface that they hold, so contact is a little further.
        return min(limit, (steps + 0.5) * self.cell / 2) if steps else None

    def _in_cells(self, points: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray((points - self.low) / self.cell)


@kernel
def _inside(taken: np.ndarray, x: float, y: float, z: float) -> bool:
    return 0 <= x < taken.shape[0] and 0 <= y < taken.shape[1] and 0 <= z < taken.shape[2]


@kernel
def _mark(taken: np.ndarray, points: np.ndarray) -> None:
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        if _inside(taken, x, y, z):
            taken[int(x), int(y), int(z)] = True


@kernel
def _free_steps(taken: np.ndarray, points: np.ndarray, step: np.ndarray, wanted: int) -> int:
    for n in range(wanted):
        for i in range(len(points)):
            x, y, z = (
                points[i, 0] + n * step[0],
                points[i, 1] + n * step[1],
                points[i, 2] + n * step[2],
            )
            if not _inside(taken, x, y, z) or taken[int(x), int(y), int(z)]:
                return n
    return wanted


@kernel
def height_below(mesh: Mesh, x: float, y: float, z: float) -> float:
    """The height of the first surface straight under a point, or -inf."""
    best = -np.inf
    for t in range(len(mesh)):
        ax, ay = mesh[t, 0, 0] - x, mesh[t, 0, 1] - y
        bx, by = mesh[t, 1, 0] - x, mesh[t, 1, 1] - y
        cx, cy = mesh[t, 2, 0] - x, mesh[t, 2, 1] - y
        a, b, c = bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx
        if (min(a, b, c) >= 0 or max(a, b, c) <= 0) and abs(a + b + c) > 1e-9:
            height = (a * mesh[t, 0, 2] + b * mesh[t, 1, 2] + c * mesh[t, 2, 2]) / (a + b + c)
            if best < height <= z:
                best = height
    return best
