"""A small matrix product on the calling thread, with bias and ReLU in the same pass.

BLAS repacks the weights at every call and wakes its threads, which costs more than a frame's
products themselves.
"""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen

from fspc_ros.geometry.jit import floats, intrinsic, kernel, repeated, u64

_ROWS, _COLUMNS = 6, 16  # a tile of sums, which fits in the registers of AVX2 and of NEON
_ROOM_FOR_PAIRS = "+avx512f" in codegen.get_host_cpu_features()
_ROWS_IN_CACHE = 8 * _ROWS


class Affine:
    """`values @ weights + bias` in float32, over the last axis."""

    def __init__(
        self, weights: np.ndarray, bias: np.ndarray | None = None, rectified: bool = False
    ) -> None:
        self._inputs, self._outputs = weights.shape
        biases = np.zeros(self._outputs, np.float32) if bias is None else floats(bias)
        self._panels = _packed(floats(weights.T), biases)
        self._least = 0.0 if rectified else -np.inf

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if values.shape[-1] != self._inputs:  # The kernel would read past the end.
            raise ValueError(f"expected {self._inputs} columns, but got {values.shape[-1]}")
        sums = _multiply(floats(values).reshape(-1, self._inputs), self._panels, self._least)
        return floats(sums[:, : self._outputs]).reshape(*values.shape[:-1], self._outputs)


@kernel
def _packed(columns: np.ndarray, biases: np.ndarray) -> np.ndarray:
    """(panels, inputs + 1, _COLUMNS): a tile reads one from start to end. The bias comes last."""
    outputs, inputs = columns.shape
    panels = np.zeros((-(-outputs // _COLUMNS), inputs + 1, _COLUMNS), np.float32)
    for output in range(outputs):
        panel, lane = u64(output // _COLUMNS), u64(output % _COLUMNS)
        for row in range(inputs):
            panels[panel, row, lane] = columns[output, row]
        panels[panel, inputs, lane] = biases[output]
    return panels


@kernel
def _multiply(values: np.ndarray, panels: np.ndarray, least: float) -> np.ndarray:
    sums = np.empty((len(values), len(panels) * _COLUMNS), np.float32)
    paired = len(panels) // 2 * 2 if _ROOM_FOR_PAIRS else 0
    for first in range(0, len(values), _ROWS_IN_CACHE):
        rows = range(first, min(first + _ROWS_IN_CACHE, len(values)), _ROWS)
        for panel in range(0, paired, 2):
            for row in rows:
                _fill_two_tiles(values, panels, sums, row, panel, least)
        for panel in range(paired, len(panels)):
            for row in rows:
                _fill_tile(values, panels, sums, row, panel, least)
    return sums


def _emit_tiles(tiles: int, context: Any, code: Any, signature: Any, arguments: Any) -> None:
    """In LLVM's portable vectors, since Numba keeps no array in registers through a loop."""
    values, panels, sums = (
        context.make_array(signature.args[i])(context, code, arguments[i]) for i in range(3)
    )
    first_row, first_panel, least = arguments[3:]
    count, inputs = cgutils.unpack_tuple(code, values.shape)
    integer, vector = count.type, ir.VectorType(ir.FloatType(), _COLUMNS)

    def address(array: Any, *indices: Any) -> Any:
        shape = cgutils.unpack_tuple(code, array.shape)
        return cgutils.get_item_pointer2(context, code, array.data, shape, shape, "C", indices)

    def weights_of(panel: Any, row: Any) -> Any:
        start = address(panels, panel, row, integer(0))
        return code.load(code.bitcast(start, vector.as_pointer()), align=4)

    # A tile that overhangs the matrix repeats its last row.
    last = code.sub(count, integer(1))
    rows = [code.add(first_row, integer(i)) for i in range(_ROWS)]
    rows = [code.select(code.icmp_signed("<", row, last), row, last) for row in rows]
    places = list(product(rows, [code.add(first_panel, integer(i)) for i in range(tiles)]))
    totals = [cgutils.alloca_once_value(code, weights_of(panel, inputs)) for _, panel in places]
    with cgutils.for_range(code, inputs) as loop:
        for (row, panel), total in zip(places, totals, strict=True):
            value = repeated(code, code.load(address(values, row, loop.index)), _COLUMNS)
            term = code.fmul(value, weights_of(panel, loop.index), flags=["contract"])
            code.store(code.fadd(code.load(total), term, flags=["contract"]), total)
    for (row, panel), total in zip(places, totals, strict=True):
        found, floor = code.load(total), repeated(code, least, _COLUMNS)
        found = code.select(code.fcmp_ordered("<", found, floor), floor, found)
        target = address(sums, row, code.mul(panel, integer(_COLUMNS)))
        code.store(found, code.bitcast(target, vector.as_pointer()), align=4)


def _tile_filler(tiles: int) -> Any:
    """The three arrays are C-contiguous float32."""

    @intrinsic
    def fill(_: Any, values: Any, panels: Any, sums: Any, row: Any, panel: Any, least: Any) -> Any:
        signature = types.void(values, panels, sums, types.intp, types.intp, types.float32)
        return signature, partial(_emit_tiles, tiles)

    return fill


_fill_tile, _fill_two_tiles = _tile_filler(1), _tile_filler(2)
