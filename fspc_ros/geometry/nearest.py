"""The exact k nearest neighbours of every point of a cloud, within that cloud.

A k-d tree, walked in its own order. Each search starts from the radius that the one before it
proves to be enough, and picks its k best by counting, which vectorises, where a heap would branch.
"""

import math
from collections.abc import Callable

import numpy as np

from fspc_ros.geometry.jit import f32, i32, kernel, u64
from fspc_ros.geometry.sharing import share

_LEAF_POINTS = 32
_RUN_POINTS = 2048  # Consecutive searches that one thread makes.


def nearest_neighbours(xyz: np.ndarray, count: int) -> np.ndarray:
    """(N, min(count, N)) indices into finite points (N, 3), unordered. A point is its own."""
    found = np.empty((len(xyz), min(count, len(xyz))), np.int32)
    visit_neighbourhoods(xyz, count, found.__setitem__)
    return found


def visit_neighbourhoods(
    xyz: np.ndarray, count: int, visit: Callable[[np.ndarray, np.ndarray], None]
) -> None:
    """`nearest_neighbours` in bounded memory. Threads call `visit(points, their rows)`."""
    if len(xyz) == 0:
        return
    columns = np.ascontiguousarray((xyz - xyz[len(xyz) // 2]).T, np.float32)
    order = np.arange(len(xyz), dtype=np.int32)
    leaves = 1 << ((len(xyz) - 1) // _LEAF_POINTS).bit_length()
    spans, bounds = np.empty((2 * leaves, 2), np.int64), np.empty((2 * leaves, 6), np.float32)
    _build(columns, order, spans, bounds)

    def search(run: int) -> None:
        rows = order[run * _RUN_POINTS : (run + 1) * _RUN_POINTS]
        found = np.empty((len(rows), min(count, len(xyz))), np.int32)
        _search_run(columns, order, spans, bounds, run * _RUN_POINTS, found)
        visit(rows, found)

    share(search, math.ceil(len(xyz) / _RUN_POINTS))


@kernel
def _build(columns: np.ndarray, order: np.ndarray, spans: np.ndarray, bounds: np.ndarray) -> None:
    """Sort points (3, N) into a balanced tree. Node n has the children 2n and 2n + 1."""
    spans[1, 0], spans[1, 1] = 0, len(order)
    for node in range(1, len(spans)):
        start, stop = spans[node, 0], spans[node, 1]
        widest, width = 0, -1.0
        for axis in range(3):
            low = high = columns[axis, start]
            for value in columns[axis, start:stop]:
                low, high = min(low, value), max(high, value)
            bounds[node, axis], bounds[node, axis + 3] = low, high
            if high - low > width:
                widest, width = axis, high - low
        if 2 * node < len(spans):
            middle = (start + stop) // 2
            _partition(columns, order, widest, start, stop - 1, middle)
            spans[2 * node, 0], spans[2 * node, 1] = start, middle
            spans[2 * node + 1, 0], spans[2 * node + 1, 1] = middle, stop


@kernel
def _partition(
    columns: np.ndarray, order: np.ndarray, axis: int, first: int, last: int, middle: int
) -> None:
    """Quickselect along `axis`. Pivots are scattered, as scans come in ordered rows."""
    keys = columns[axis]
    while first < last:
        pivot = keys[first + (first * 7919 + last * 104729 + 12345) % 1000003 % (last - first + 1)]
        left, right = first, last
        while left <= right:
            while keys[left] < pivot:
                left += 1
            while keys[right] > pivot:
                right -= 1
            if left <= right:
                for row in range(3):
                    columns[row, left], columns[row, right] = (
                        columns[row, right],
                        columns[row, left],
                    )
                order[left], order[right] = order[right], order[left]
                left, right = left + 1, right - 1
        if right < middle:
            first = left
        if middle < left:
            last = right


@kernel
def _search_run(
    columns: np.ndarray,
    order: np.ndarray,
    spans: np.ndarray,
    bounds: np.ndarray,
    start: int,
    found: np.ndarray,
) -> None:
    count = found.shape[1]
    crowded = 4 * count
    squares = np.empty(crowded + _LEAF_POINTS, np.float32)
    members = np.empty(len(squares), np.int32)
    bits, stack = squares.view(np.int32), np.empty(64, np.int64)
    xs, ys, zs = columns[0], columns[1], columns[2]
    limit, x, y, z = f32(np.inf), xs[start], ys[start], zs[start]
    for row in range(len(found)):
        point = start + row
        step = np.sqrt((xs[point] - x) ** 2 + (ys[point] - y) ** 2 + (zs[point] - z) ** 2)
        limit = f32((np.sqrt(limit) + step) ** 2 * 1.0001 + 1e-30)
        x, y, z = xs[point], ys[point], zs[point]
        held, depth, stack[0] = 0, 1, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if _gap_squared(bounds, node, x, y, z) >= limit:
                continue
            if 2 * node < len(spans):
                near = 2 * node + (point >= spans[2 * node, 1])
                stack[depth], stack[depth + 1] = near ^ 1, near
                depth += 2
                continue
            # Unsigned indices spare Numba's check for negative ones.
            for other in range(u64(spans[node, 0]), u64(spans[node, 1])):
                dx, dy, dz = xs[other] - x, ys[other] - y, zs[other] - z
                square = dx * dx + dy * dy + dz * dz
                squares[u64(held)], members[u64(held)] = square, order[other]
                held += square < limit
            if held >= crowded:
                limit, held = squares[_keep_least(bits, members, held, count)], count
        limit = squares[_keep_least(bits, members, held, count)]
        for column in range(count):
            found[row, column] = members[column]


@kernel
def _gap_squared(bounds: np.ndarray, node: int, x: float, y: float, z: float) -> float:
    zero = f32(0)
    dx = max(bounds[node, 0] - x, x - bounds[node, 3], zero)
    dy = max(bounds[node, 1] - y, y - bounds[node, 4], zero)
    dz = max(bounds[node, 2] - z, z - bounds[node, 5], zero)
    return dx * dx + dy * dy + dz * dz


@kernel
def _keep_least(keys: np.ndarray, members: np.ndarray, held: int, count: int) -> int:
    """Move the `count` least of the first `held` to the front; returns where their greatest is.

    The keys are the bits of non-negative floats, which order as the floats do.
    """
    low, high = 0, 0x7F800000
    cut, within = i32(keys[held // 2]), held
    while low < high:
        within, below, above = i32(0), i32(0), i32(0x7F800000)
        for i in range(u64(held)):
            inside = keys[i] <= cut
            within = i32(within + inside)
            below = max(below, keys[i] if inside else i32(0))
            above = min(above, i32(0x7F800000) if inside else keys[i])
        if within >= count:
            high = below
        if within <= count:
            low = below if within == count else above
        # On a surface the count grows as the squared distance, and 2**23 in the bits doubles that.
        guess = cut + int((1 << 24) * (count - within) / (count + within))
        cut = i32(guess if low <= guess < high else (low + high) // 2)
    ties = count
    for i in range(u64(held)):
        ties -= keys[i] < high
    kept = greatest = 0
    for i in range(u64(held)):
        key = keys[i]
        keys[u64(kept)], members[u64(kept)] = key, members[i]
        if key == high and ties:
            greatest, ties, kept = kept, ties - 1, kept + 1
        kept += key < high
    return greatest
