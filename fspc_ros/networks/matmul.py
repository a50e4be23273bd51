"""A small matrix product on the calling thread, with bias and ReLU in the same pass.

BLAS repacks the weights at every call and wakes its threads, which costs more than a frame's
products themselves.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fspc_ros.geometry.jit import f32, kernel

_ROWS, _COLUMNS = 6, 16  # a tile of sums, which fits in the registers of AVX2 and of NEON
_ROWS_IN_CACHE = 8 * _ROWS


class Affine:
    """`values @ weights + bias` in float32, over the last axis."""

    def __init__(
        self, weights: np.ndarray, bias: np.ndarray | None = None, rectified: bool = False
    ) -> None:
        self._inputs, self._outputs = weights.shape
        padded = np.zeros((self._inputs + 1, self._outputs + -self._outputs % _COLUMNS), np.float32)
        padded[:-1, : self._outputs] = weights
        padded[-1, : self._outputs] = 0 if bias is None else bias
        self._panels = padded.reshape(len(padded), -1, _COLUMNS).swapaxes(0, 1).copy()
        self._least = 0.0 if rectified else -np.inf

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if values.shape[-1] != self._inputs:  # The kernel would read past the end.
            raise ValueError(f"expected {self._inputs} columns, but got {values.shape[-1]}")
        rows = np.ascontiguousarray(values, np.float32).reshape(-1, self._inputs)
        sums = _multiply(rows, self._panels, self._least)
        return sums[:, : self._outputs].reshape(*values.shape[:-1], self._outputs)


@kernel
def _multiply(values: np.ndarray, panels: np.ndarray, least: float) -> np.ndarray:
    sums = np.empty((len(values), len(panels) * _COLUMNS), np.float32)
    for first in range(0, len(values), _ROWS_IN_CACHE):
        for panel in range(len(panels)):
            for row in range(first, min(first + _ROWS_IN_CACHE, len(values)), _ROWS):
                _fill_tile(values, panels[panel], sums, row, panel * _COLUMNS, f32(least))
    return sums


def _tile_code(context: Any, code: Any, signature: Any, arguments: Any) -> None:
    """LLVM's portable vectors, since Numba keeps no array in registers through a loop."""
    values, panel, sums = (
        context.make_array(signature.args[i])(context, code, arguments[i]) for i in range(3)
    )
    first, column, least = arguments[3:]
    count, inputs = cgutils.unpack_tuple(code, values.shape)
    outputs = code.extract_value(sums.shape, 1)
    integer, vector = first.type, ir.VectorType(ir.FloatType(), _COLUMNS)

    def address(array: Any, row: Any, width: Any, column: Any) -> Any:
        return code.gep(array.data, [code.add(code.mul(row, width), column)])

    def panel_row(row: Any) -> Any:
        start = address(panel, row, integer(_COLUMNS), integer(0))
        return code.load(code.bitcast(start, vector.as_pointer()), align=4)

    def repeated(value: Any) -> Any:
        lone = code.insert_element(vector(None), value, integer(0))
        return code.shuffle_vector(lone, lone, ir.VectorType(ir.IntType(32), _COLUMNS)(None))

    # A tile that overhangs the matrix repeats its last row.
    rows, last = [code.add(first, integer(i)) for i in range(_ROWS)], code.sub(count, integer(1))
    rows = [code.select(code.icmp_signed("<", row, last), row, last) for row in rows]
    totals = [cgutils.alloca_once_value(code, panel_row(inputs)) for _ in rows]  # the bias
    with cgutils.for_range(code, inputs) as loop:
        weights = panel_row(loop.index)
        for row, total in zip(rows, totals, strict=True):
            value = repeated(code.load(address(values, row, inputs, loop.index)))
            term = code.fmul(value, weights, flags=["contract"])
            code.store(code.fadd(code.load(total), term, flags=["contract"]), total)
    for row, total in zip(rows, totals, strict=True):
        found, floor = code.load(total), repeated(least)
        found = code.select(code.fcmp_ordered("<", found, floor), floor, found)
        target = address(sums, row, outputs, column)
        code.store(found, code.bitcast(target, vector.as_pointer()), align=4)


@intrinsic
def _fill_tile(
    _: Any, values: Any, panel: Any, sums: Any, row: Any, column: Any, least: Any
) -> Any:
    """The three arrays are C-contiguous float32 matrices."""
    return types.void(values, panel, sums, types.intp, types.intp, types.float32), _tile_code
