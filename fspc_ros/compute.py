"""Where the work runs: the device and the number of CPU threads. Only a GPU loads torch."""

import ctypes
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numba
import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded to be found below)
from threadpoolctl import LibController, ThreadpoolController, threadpool_limits

from fspc_ros.errors import InputError


def pick_device(name: str = "auto") -> str:
    """A torch device's name. `auto` takes CUDA when it is present and works."""
    if name == "auto":
        if not _has_gpu():
            return "cpu"
        try:
            return pick_device("cuda")
        except InputError as error:
            logging.getLogger(__name__).warning("Using the CPU: %s", error)
            return "cpu"
    if name.partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f"device {name!r} is not one of auto, cpu, cuda")
    if name.startswith("cpu"):
        return "cpu"
    _check_gpu(name)
    return name


def _has_gpu() -> bool:
    """Ask the driver first, as importing torch takes a second and 180 MB."""
    if "torch" not in sys.modules and not Path("/dev/kfd").exists():  # That is AMD's driver.
        try:
            if ctypes.CDLL("libcuda.so.1").cuInit(0) != 0:
                return False
        except OSError:
            return False
    import torch

    return torch.cuda.is_available()


def _check_gpu(name: str) -> None:
    import torch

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
    # For torch and scikit-learn, which read these if they are imported later.
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(count)
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(count)
    _BLAS.limit(count)
    threadpool_limits(count, "openmp")


class _Blas:
    """BLAS has one thread count for the whole process, so the threads that lower it share this."""

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self._lock, self._users = threading.Lock(), 0
        self._usual: list[int] = []

    def limit(self, count: int) -> None:
        with self._lock:
            self._usual = [count] * len(self._libraries)
            self._apply()

    @contextmanager
    def on_one_thread(self) -> Iterator[None]:
        """For a frame's small products: waking BLAS's threads costs more than they save.

        They would also spin on a core afterwards, and stall the frame when one is held up.
        """
        self._count_users(+1)
        try:
            yield
        finally:
            self._count_users(-1)

    def _count_users(self, change: int) -> None:
        with self._lock:
            if not self._users:
                self._usual = [library.num_threads for library in self._libraries]
            self._users += change
            if self._users == max(change, 0):  # the first to come, or the last to go
                self._apply()

    def _apply(self) -> None:
        for library, count in zip(self._libraries, self._usual, strict=True):
            _set_threads(library, 1 if self._users else count)


def _set_threads(library: LibController, count: int) -> None:
    """From any thread. threadpoolctl 3.8 ignores all but the first live one to set OpenBLAS's."""
    release = getattr(library, "clear_controlling_thread", lambda force: None)
    release(force=True)
    library.set_num_threads(count)
    release(force=False)  # Or the user's own `threadpool_limits` would be ignored from now on.


_BLAS = _Blas()
one_blas_thread = _BLAS.on_one_thread
