"""Sets as the bits of an integer, for use inside kernels.

A test of many values is then one vector instruction, and a visit to the few that pass has no
unpredictable branch. Numba has no words for these, so they are given in LLVM's portable ones.
"""

from typing import Any

from llvmlite import ir
from numba import types

from fspc_ros.geometry.jit import inline_kernel, intrinsic, repeated

WORD = 32


@inline_kernel
def in_words(count: int) -> int:
    """The length to which `count` values are padded for `bits_below`."""
    return -(-count // WORD) * WORD


@intrinsic
def bits_below(_: Any, values: Any, first: Any, limit: Any) -> Any:
    """Bit i says whether `values[first + i] < limit`, for `WORD` contiguous float32 values."""

    def emit(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, code, arguments[0])
        limits = repeated(code, arguments[2], WORD)
        start = code.bitcast(code.gep(array.data, [arguments[1]]), limits.type.as_pointer())
        below = code.fcmp_ordered("<", code.load(start, align=4), limits)
        return code.zext(code.bitcast(below, ir.IntType(WORD)), ir.IntType(64))

    return types.int64(values, types.intp, types.float32), emit


@intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, code, __, given: code.ctpop(given[0])


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, code, __, given: code.cttz(
        given[0], ir.IntType(1)(0)
    )
