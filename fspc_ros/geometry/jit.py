"""The ways in which this package compiles a function with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fastmath but its promise that no value is NaN or infinite: clouds hold both.
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"},
}


def kernel(function: Function) -> Function:
    """Compile for one thread, with the GIL released."""
    return cast(Function, njit(**_OPTIONS)(function))


def finite_kernel(function: Function) -> Function:
    """A `kernel` that is never given NaN or infinity, so that its minima and maxima vectorise."""
    return cast(Function, njit(**_OPTIONS | {"fastmath": True})(function))


def parallel_kernel(function: Function) -> Function:
    """Compile with `prange` loops spread over Numba's threads."""
    return cast(Function, njit(parallel=True, **_OPTIONS)(function))
