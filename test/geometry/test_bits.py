import numpy as np
import pytest

from fspc_ros.geometry.bits import WORD, bits_below, keep_smallest, lowest_bit


@pytest.mark.parametrize("position", range(WORD))
def test_each_bit_is_set_and_found(position):
    values = np.ones(2 * WORD, np.float32)
    values[WORD + position :] = 0
    bits = bits_below(values, WORD, np.float32(0.5))
    assert bits == (1 << WORD) - (1 << position)
    assert lowest_bit(bits) == position


@pytest.mark.parametrize("count", [0, 1, 5, 70])
def test_the_smallest_below_a_bound_are_kept_in_order(count):
    values = np.random.default_rng(count).integers(0, 20, 3 * WORD).astype(np.float32)
    smallest, places = np.full(count, 10, np.float32), np.full(count, -1)
    keep_smallest(values, smallest, places)
    expected = [place for place in values.argsort(kind="stable") if values[place] < 10]
    assert places.tolist() == (expected + [-1] * count)[:count]
