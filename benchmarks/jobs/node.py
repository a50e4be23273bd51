"""The node over DDS, from a cloud's publication to its detections. The baseline has no DDS."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

import numpy as np

from benchmarks.baselines.pipeline import StockPipeline
from benchmarks.inputs import filled_bank, objects
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.rig import recording_of, started
from benchmarks.timing import Timing, timed_apart, timed_python
from fspc_ros import FewShotClassifier
from fspc_ros.fewshot.teacher import Teacher
from fspc_ros.io.cloud import Scan


def run(options: Options) -> Iterator[Row]:
    plain, seconds = StockPipeline.taught(*objects(24), options.preset), options.sized(6)
    for width, count in ((320, 100), (640, 100), (640, options.sized(10_000))):
        recording = recording_of(options, width)
        case = f"{recording[0].xyz.size // 3:,} points, {count:,} exemplars"
        stock = timed_apart(plain, [scan.xyz for scan in recording[::12]])
        with TemporaryDirectory() as folder:
            bank = filled_bank(Path(folder, "bank.db"), count)
            Teacher(bank, FewShotClassifier())  # Stores the features, as teaching would have.
            os.sync()  # Or the first lesson would wait for the disk to take all of that.
            if width == 640:
                yield Row(f"first results, {case}", *_starts(recording, bank.path, options))
            with started(recording, bank.path, options) as rig:
                with rig.running(rig.stream):
                    timing, note = rig.watch(seconds)
                yield Row(f"frame, {case}", timing, stock, note)
                with rig.running(rig.stream, partial(rig.teach, 0.1)):
                    sleep(seconds)
                yield Row(f"add_exemplar, {case}", rig.timing(rig.lessons))
                if width == 320:
                    sleep(3)  # For the last refit.
                    idle = f"{rig.cpu_percent(seconds):.1f}% of a core"
                    yield Row("idle", rig.timing([seconds]), note=idle)


def _starts(recording: list[Scan], bank: Path, options: Options) -> tuple[Timing, None, str]:
    """DDS announces the camera often at first, then every 3 s: launch all through that period."""
    torch_alone = timed_python("-c", "import torch, os; os._exit(0)", runs=3).median
    listening, answering = [], []
    for lag in np.linspace(0.6, 3.6, options.sized(8), endpoint=False):
        with started(recording, bank, options, lag) as rig:
            listening.append(rig.listening_after)
            answering.append(rig.answering_after)
            timing = rig.timing(answering)
    note = (
        f"slowest {max(answering):.2f} s; listens after {np.median(listening):.2f} s; "
        f"import torch {torch_alone:.2f} s"
    )
    return timing, None, note
