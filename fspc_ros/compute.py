"""Where the work runs: the torch device and the number of CPU threads."""

import logging

import numba
import torch
from threadpoolctl import threadpool_limits

from fspc_ros.errors import InputError


def pick_device(name: str = "auto") -> torch.device:
    """`auto` takes CUDA when it is present and works."""
    if name == "auto":
        if not torch.cuda.is_available():
            return torch.device("cpu")
        try:
            return pick_device("cuda")
        except InputError as error:
            logging.getLogger(__name__).warning("Using the CPU: %s", error)
            return torch.device("cpu")
    if name.partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f"device {name!r} is not one of auto, cpu, cuda")
    if name != "cpu":
        _check_gpu(name)
    return torch.device(name)


def _check_gpu(name: str) -> None:
    if not torch.cuda.is_available():
        raise InputError(
            f"device {name!r} was asked for, but torch {torch.__version__} sees no GPU"
        )
    try:
        # A GPU that is too old or too new for this torch counts as available until a kernel runs.
        ones = torch.ones(2, 2, device=name)
        (ones @ ones).sum().item()
    except Exception as error:  # torch raises several unrelated kinds while CUDA starts.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"torch {torch.__version__} cannot run on {name!r}: {reason}") from error


def limit_threads(count: int) -> None:
    """Bound Numba, torch and BLAS together. Numba's bound is per thread, so call this in each."""
    numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    torch.set_num_threads(count)
    threadpool_limits(count)
