"""Grouping rows by an integer key, in linear time and without allocating by bounding box."""

import numpy as np

from fspc_ros.geometry.jit import f32, i32, i64, inline_kernel, kernel, u64

AXIS_BITS = 21
_HALF_AXIS = 1 << (AXIS_BITS - 1)


@kernel
def cell_key(x: float, y: float, z: float) -> int:
    """The 63-bit key of the unit cube that holds a point; -1 if not finite or beyond the grid."""
    # Two cubes short of the edge, so that the keys of a cube's neighbours never wrap.
    on_grid = abs(x) + abs(y) + abs(z) < f32(_HALF_AXIS - 2)
    i = i64(i32(np.floor(x))) + _HALF_AXIS
    j = i64(i32(np.floor(y))) + _HALF_AXIS
    k = i64(i32(np.floor(z))) + _HALF_AXIS
    return (i << 2 * AXIS_BITS) | (j << AXIS_BITS) | k if on_grid else -1


@inline_kernel
def slot_of(table: np.ndarray, key: int) -> int:
    """The row of a (key, number) hash table that holds `key`, or the empty one where it belongs."""
    mask = len(table) - 1
    slot = (((key ^ (key >> 29)) * 0x2545F4914F6CDD1D) >> 35) & mask
    while (table[u64(slot), 0] != key) & (table[u64(slot), 0] >= 0):
        slot = (slot + 1) & mask
    return slot


@kernel
def number_keys(keys: np.ndarray) -> tuple[np.ndarray, int, np.ndarray]:
    """Number int64 keys by first appearance: the numbers (-1 stays), their count, the table."""
    numbers = np.empty(len(keys), np.int32)
    rows = 64
    while rows < min(2 * len(keys), 1 << 15):
        rows *= 2
    while True:
        table = np.full((rows, 2), -1, np.int64)
        count = 0
        for i in range(len(keys)):
            numbers[i] = -1
            if keys[i] >= 0:
                slot = u64(slot_of(table, keys[i]))
                number = min(u64(table[slot, 1]), u64(count))  # Unsigned, -1 is the larger.
                table[slot, 0], table[slot, 1], numbers[i] = keys[i], number, number
                count += number == u64(count)
                if 2 * count > rows:
                    break
        if 2 * count <= rows:
            return numbers, count, table
        rows *= 4


@kernel
def group(numbers: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Group g holds the rows `members[starts[g] : starts[g + 1]]`, ascending. -1 joins none."""
    starts = np.zeros(count + 2, np.int64)
    for number in numbers:
        if number >= 0:
            starts[number + 2] += 1
    for g in range(count):
        starts[g + 2] += starts[g + 1]
    members = np.empty(starts[-1], np.int64)
    for i in range(len(numbers)):
        if numbers[i] >= 0:
            members[starts[numbers[i] + 1]] = i
            starts[numbers[i] + 1] += 1
    return members, starts[:-1]


@kernel
def sum_rows(rows: np.ndarray, numbers: np.ndarray, count: int) -> np.ndarray:
    """The float64 sum (count, C) of the rows (N, C) in each group."""
    sums = np.zeros((count, rows.shape[1]))
    for i in range(len(rows)):
        if numbers[i] >= 0:
            for column in range(rows.shape[1]):
                sums[numbers[i], column] += rows[i, column]
    return sums


@kernel
def look_up(values: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """`values[numbers]` as int32, with -1 kept."""
    found = np.empty(len(numbers), np.int32)
    for i in range(len(numbers)):
        found[i] = values[numbers[i]] if numbers[i] >= 0 else -1
    return found
