"""Sets as the bits of an integer, for use inside kernels.

A test of many values then vectorises, and a visit to the few that pass has no unpredictable branch.
"""

import numpy as np

from fspc_ros.geometry.jit import i32, i64, inline_kernel, kernel, u64

WORD = 32


@inline_kernel
def in_words(count: int) -> int:
    """The length to which `count` values are padded for `bits_below`."""
    return -(-count // WORD) * WORD


@inline_kernel
def bits_below(values: np.ndarray, first: int, limit: float) -> int:
    """Bit i says whether `values[first + i] < limit`, for `WORD` float32 values."""
    bits = i32(0)
    for i in range(WORD):
        bits = i32(bits | (values[u64(first) + u64(i)] < limit) << i)
    return i64(bits) & 0xFFFFFFFF


@inline_kernel
def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is set: its exponent as a float."""
    return i64(np.float32(bits & -bits).view(np.int32) >> 23) - 127


@kernel
def keep_smallest(values: np.ndarray, smallest: np.ndarray, places: np.ndarray) -> None:
    """Insert into the ascending `smallest` the values below its last, and into `places` their own.

    `values` are padded to whole words. Of equal ones, the first stays ahead.
    """
    last = len(smallest) - 1
    for first in range(0, len(values) if len(smallest) else 0, WORD):
        bits = bits_below(values, first, smallest[last])
        while bits:
            place, slot = u64(first + lowest_bit(bits)), last
            bits &= bits - 1
            if values[place] < smallest[last]:
                while slot and smallest[u64(slot - 1)] > values[place]:
                    smallest[u64(slot)] = smallest[u64(slot - 1)]
                    places[u64(slot)] = places[u64(slot - 1)]
                    slot -= 1
                smallest[slot], places[slot] = values[place], place
