"""What a sensor saw along each direction, which tells empty space from space that it can't see."""

from typing import NamedTuple

import numpy as np

from fspc_ros.geometry.jit import kernel

# What a sensor says of a point.
OUTSIDE = 0  # it never looks that way
HIDDEN = 1  # something is in front
SURFACE = 2  # something is there
EMPTY = 3  # it sees through
SILENT = 4  # no return: nothing in range, or something too dark or too near
VERDICTS = 5

_SIDE = 192  # bins along each side of the unfolded sphere: about one degree a bin
_ROW = _SIDE + 2  # a border gives every bin eight neighbours
_RAYS_A_BIN = 5
_RAY_BOUNDS = (12_000, 30_000)
_RANGE_ERROR = 0.025  # of the range: depth noise, and a pose that is a degree off


class Sight(NamedTuple):
    ranges: np.ndarray  # (bins,) nearest return in metres; infinite where there is none
    field: np.ndarray  # (bins,) whether this sensor has ever had a return there
    map_to_sensor: np.ndarray  # (4, 4)
    tolerance: float  # metres


def empty_field() -> np.ndarray:
    return np.zeros(_ROW * _ROW, np.bool_)


def sight_of(
    points: np.ndarray, pose: np.ndarray, field: np.ndarray, min_range: float, tolerance: float
) -> tuple[Sight, np.ndarray]:
    """A cloud's `Sight`, and each bin's nearest point (n, 3). Widens `field` in place."""
    least, most = _RAY_BOUNDS
    rays = min(max(_RAYS_A_BIN * int(np.count_nonzero(field)) or most, least), most)
    # An odd stride does not fall into step with an image's rows or a LiDAR's rings.
    ranges, nearest = _render(points, len(points) // rays | 1, min_range, field)
    return Sight(ranges, field, np.linalg.inv(pose), tolerance), nearest


@kernel
def verdict(sight: Sight, x: float, y: float, z: float) -> int:
    """What the sensor says of a point in the map's frame."""
    x, y, z = moved(sight.map_to_sensor, x, y, z)
    at = _bin(x, y, z)
    if not sight.field[at]:
        return OUTSIDE
    distance = np.sqrt(x * x + y * y + z * z)
    margin = sight.tolerance + _RANGE_ERROR * distance
    if sight.ranges[at] <= distance + margin:
        return SURFACE if sight.ranges[at] >= distance - margin else HIDDEN
    # Rays graze an outline and slip past a thin leg, so those around must agree.
    nearest = np.inf
    for row in range(at - _ROW, at + _ROW + 1, _ROW):
        nearest = min(nearest, sight.ranges[row - 1], sight.ranges[row], sight.ranges[row + 1])
    if nearest == np.inf:
        return SILENT
    return EMPTY if nearest > distance + margin else HIDDEN


@kernel
def verdicts(sight: Sight, points: np.ndarray) -> np.ndarray:
    found = np.empty(len(points), np.int8)
    for i in range(len(points)):
        found[i] = verdict(sight, points[i, 0], points[i, 1], points[i, 2])
    return found


@kernel
def is_at_edge(field: np.ndarray, x: float, y: float, z: float) -> bool:
    """Whether a direction in the sensor's frame is within some three degrees of its view's rim."""
    step = 0.07 * np.sqrt(x * x + y * y + z * z)
    for axis in range(3):
        for sign in (-step, step):
            at = _bin(x + sign * (axis == 0), y + sign * (axis == 1), z + sign * (axis == 2))
            # The neighbours bridge the gaps between a LiDAR's rings.
            if not (
                field[at] | field[at - 1] | field[at + 1] | field[at - _ROW] | field[at + _ROW]
            ):
                return True
    return False


@kernel
def moved(pose: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3],
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + pose[1, 3],
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3],
    )


@kernel
def _bin(x: float, y: float, z: float) -> int:
    """The sphere of directions unfolded as an octahedron: no trigonometry, and any axis forward."""
    scale = 1 / (abs(x) + abs(y) + abs(z) + 1e-9)
    u, v = x * scale, y * scale
    if z < 0:
        u, v = np.copysign(1 - abs(v), u), np.copysign(1 - abs(u), v)
    half = 0.4999 * _SIDE
    return (int((u + 1) * half) + 1) * _ROW + int((v + 1) * half) + 1


@kernel
def _render(
    points: np.ndarray, stride: int, min_range: float, field: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    ranges = np.full(len(field), np.inf, np.float32)
    rows = np.empty(len(field), np.int32)
    filled = np.empty(len(field), np.int32)
    count = 0
    for i in range(0, len(points), stride):
        x, y, z = np.float64(points[i, 0]), np.float64(points[i, 1]), np.float64(points[i, 2])
        distance = np.sqrt(x * x + y * y + z * z)
        if min_range < distance < 1e6:
            at = _bin(x, y, z)
            if ranges[at] == np.inf:
                field[at], filled[count] = True, at
                count += 1
            if distance < ranges[at]:
                ranges[at], rows[at] = distance, i
    nearest = np.empty((count, 3))
    for i in range(count):
        for axis in range(3):
            nearest[i, axis] = points[rows[filled[i]], axis]
    return ranges, nearest
