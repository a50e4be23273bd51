"""Wall time and peak memory of calls and of commands, on Linux."""

import ctypes
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from threading import Thread
from time import perf_counter, sleep
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Timing:
    seconds: Sequence[float]
    megabytes: float  # For a call, what it adds to its process at the peak; for a process, all.
    kept: list[Any] = field(default_factory=list)

    @property
    def median(self) -> float:
        return float(np.median(self.seconds))

    @property
    def tail(self) -> float:
        return float(np.percentile(self.seconds, 99))


def timed(
    job: Callable[[Any], Any],
    inputs: Iterable[Any],
    keep: Callable[[Any], Any] | None = None,
    period: float = 0.0,
) -> Timing:
    """Call `job` on each input, at most once a `period`. The first warms up, and does not count.

    `keep` picks what to remember of each result.
    """
    inputs, seconds, kept = iter(inputs), [], []
    job(next(inputs))
    before = _restart_peak()
    for item in inputs:
        start = perf_counter()
        result = job(item)
        seconds.append(perf_counter() - start)
        if keep:
            kept.append(keep(result))
        del result
        if period > seconds[-1]:
            sleep(period - seconds[-1])
    return Timing(seconds, peak_megabytes() - before, kept)


def timed_apart(
    job: Callable[[Any], Any], inputs: Iterable[Any], keep: Callable[[Any], Any] | None = None
) -> Timing:
    """`timed` for a baseline: in a process that our thread settings can't slow."""
    return _baselines_process().submit(timed, job, list(inputs), keep).result()


def timed_python(*arguments: object, runs: int = 1) -> Timing:
    """A Python process, from its start to its exit."""
    command, seconds, peaks = [sys.executable, *map(str, arguments)], [], [0.0]

    def watch(process: subprocess.Popen[bytes]) -> None:
        # A child's ru_maxrss starts from its parent's, and an ended process has no VmHWM.
        with suppress(OSError, IndexError):
            while process.returncode is None:
                sleep(0.02)
                peaks.append(peak_megabytes(process.pid))

    for _ in range(runs):
        start = perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            Thread(target=watch, args=(process,)).start()
        seconds.append(perf_counter() - start)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
    return Timing(seconds, max(peaks))


def timed_fspc(*arguments: object, runs: int = 1) -> Timing:
    return timed_python("-m", "fspc_ros.cli", *arguments, runs=runs)


def peak_megabytes(process: int | str = "self") -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 1e6


def fresh_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, mp_context=get_context("spawn"))


_baselines_process = cache(fresh_process)


def end_baselines() -> None:
    _baselines_process().shutdown()


def _restart_peak() -> float:
    ctypes.CDLL(None).malloc_trim(0)  # Or memory that was freed earlier would hide the growth.
    Path("/proc/self/clear_refs").write_text("5")
    return peak_megabytes()
