"""The node for a long time, while an object is taught every three seconds."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.rig import recording_of, started
from fspc_ros.cli.console import progress

_PERIODS = 6


def run(options: Options) -> Iterator[Row]:
    minutes = options.minutes / _PERIODS
    with (
        TemporaryDirectory() as folder,
        started(recording_of(options, 640), Path(folder, "bank.db"), options) as rig,
    ):
        with rig.running(rig.stream, partial(rig.teach, 3.0)):
            for period in progress(range(1, _PERIODS + 1), "Soak"):
                timing, note = rig.watch(60 * minutes)
                yield Row(f"to minute {period * minutes:.3g}", timing, note=note)
        yield Row("add_exemplar", rig.timing(rig.lessons))
