"""Where the work runs: the torch device and the number of CPU threads."""

import numba
import torch
from threadpoolctl import threadpool_limits

from fspc_ros.errors import InputError


def pick_device(name: str = "auto") -> torch.device:
    """`auto` takes CUDA when it is present."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f"device {name!r} is not one of auto, cpu, cuda")
    if name != "cpu" and not torch.cuda.is_available():
        raise InputError(
            f"device {name!r} was asked for, but torch {torch.__version__} sees no GPU"
        )
    return torch.device(name)


def limit_threads(count: int) -> None:
    """Bound Numba, torch and BLAS together. Numba's bound is per thread, so call this in each."""
    numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    torch.set_num_threads(count)
    threadpool_limits(count)
