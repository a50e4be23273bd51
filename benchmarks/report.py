"""A job's table."""

from dataclasses import dataclass
from importlib import import_module

import numba
import numpy as np

from benchmarks.options import Options
from benchmarks.timing import Timing, end_baselines
from fspc_ros.cli.console import print_table

_COLUMNS = ("case", "runs", "median ms", "99% ms", "MB", "baseline ms", "MB", "ratio", "note")
_RUNS_FOR_A_TAIL = 20


@dataclass(frozen=True)
class Row:
    case: str
    ours: Timing
    baseline: Timing | None = None
    note: str = ""

    def cells(self) -> list[object]:
        ours, runs, beside = self.ours, len(self.ours.seconds), ["", "", ""]
        if other := self.baseline:
            ratio = f"{other.median / ours.median:.1f}"
            beside = [milliseconds(other.median), f"{other.megabytes:.0f}", ratio]
        tail = milliseconds(ours.tail) if runs >= _RUNS_FOR_A_TAIL else ""
        own = [milliseconds(ours.median), tail, f"{ours.megabytes:.0f}"]
        return [self.case, runs, *own, *beside, self.note]


def milliseconds(seconds: float) -> str:
    return np.format_float_positional(1000 * seconds, 3, fractional=False, trim="-")


def print_job(name: str, options: Options) -> None:
    numba.get_num_threads()  # Picks a threading library, before Open3D loads a TBB of its own.
    try:
        job = import_module(f"benchmarks.jobs.{name}")
    except ModuleNotFoundError as error:
        print(f"\n{name}: not run, as it needs {error.name}. `make benchmark` installs everything.")
        return
    try:
        rows = [row.cells() if isinstance(row, Row) else row for row in job.run(options)]
    finally:
        end_baselines()
    columns = getattr(job, "COLUMNS", _COLUMNS)
    print_table(f"\n{name}: {str(job.__doc__).splitlines()[0]}", columns, rows)
