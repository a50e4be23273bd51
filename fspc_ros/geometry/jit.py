"""The ways in which this package compiles a function with Numba."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import extending, njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for use in kernels. To a type checker, their results stay plain numbers.
# An index is cast to u64, or Numba tests it for wrapping round.
f32, f64 = (cast(Callable[[Any], float], kind) for kind in (np.float32, np.float64))
i32, i64, u64 = (cast(Callable[[Any], int], kind) for kind in (np.int32, np.int64, np.uint64))

# Everything in fastmath but its promise that no value is NaN or infinite: clouds hold both.
_FASTMATH = {"contract", "reassoc", "arcp", "nsz", "afn"}


def floats(values: np.ndarray) -> np.ndarray:
    """Contiguous, writable float32: any other kind of array would compile a kernel again."""
    values = np.ascontiguousarray(values, np.float32)
    return values if values.flags.writeable else values.copy()


def kernel(function: Function) -> Function:
    """Compile for one thread, with the GIL released."""
    return _compiled(function)


def finite_kernel(function: Function) -> Function:
    """A `kernel` that is never given NaN or infinity, so that its minima and maxima vectorise."""
    return _compiled(function, fastmath=True)


def inline_kernel(function: Function) -> Function:
    """A `kernel` that is pasted into its callers, for the body of a hot loop."""
    return _compiled(function, forceinline=True)


def parallel_kernel(function: Function) -> Function:
    """Compile with `prange` loops spread over Numba's threads. Not for a frame: see `sharing`."""
    return _compiled(function, parallel=True)


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """For kernels only. `function` takes a context and types, and returns how to emit the code."""
    return extending.intrinsic(function)


def repeated(code: ir.IRBuilder, value: ir.Value, count: int) -> ir.Value:
    """For an intrinsic: a vector of copies of a value."""
    lanes = ir.VectorType(ir.IntType(32), count)
    lone = code.insert_element(ir.VectorType(value.type, count)(None), value, lanes.element(0))
    return code.shuffle_vector(lone, lone, lanes(None))


def _compiled(function: Function, **options: Any) -> Function:
    # Numba checks a cached kernel against its own file only, so after an upgrade it would keep the
    # old copy of whatever it uses from another. The name is part of the cache's key.
    folders = (Path(function.__code__.co_filename).parent, Path(__file__).parent)
    function.__qualname__ += "".join(f"_{_checksum(folder):08x}" for folder in folders)
    options = {"fastmath": _FASTMATH} | options
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", **options)(function))


@cache
def _checksum(folder: Path) -> int:
    """Of a folder's files with kernels. A kernel may use only its own folder and this one."""
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return zlib.crc32(b"".join(source for source in sources if b"geometry.jit" in source))
