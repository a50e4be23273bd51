"""The live loop in Python at 30 Hz, from a 640x480 cloud to the object map, and teaching."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.inputs import KINDS, camera_walk, filled_bank, objects, played
from benchmarks.options import Options
from benchmarks.report import Row, milliseconds
from benchmarks.timing import timed
from fspc_ros import FewShotClassifier
from fspc_ros.fewshot import background
from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.bank.file import writing
from fspc_ros.fewshot.embedding.pool import MAX_SEEN
from fspc_ros.fewshot.teacher import Teacher
from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.perception import Perception

_PERIOD = 1 / 30


def run(options: Options) -> Iterator[Row]:
    scans = played(camera_walk(640), options.sized(236) + 1)
    for count in (100, options.sized(10_000)):
        with TemporaryDirectory() as folder, closing(FewShotClassifier()) as classifier:
            teacher = Teacher(filled_bank(Path(folder, "bank.db"), count), classifier)
            yield from _rows(Perception(teacher), scans, count, options)


def _rows(perception: Perception, scans: list[Scan], count: int, options: Options) -> Iterator[Row]:
    teacher, classifier = perception.teacher, perception.teacher.classifier
    perception.warm_up()
    classifier.observe(objects(MAX_SEEN, stream=1)[0])  # As after hours: the most to refit.
    some = classifier.describe(objects(1, stream=1)[0])

    def with_refit(scan: Scan) -> None:
        perception.process(scan)
        classifier.observe_in_background(some)

    def teach(cloud: np.ndarray) -> None:
        perception.teach_cloud(KINDS[0], cloud)
        perception.view()  # Relabels the map.

    def frames(case: str, job: Callable[[Scan], object]) -> Row:
        perception.reset()
        timing = timed(job, scans, period=_PERIOD)
        note = f"99% is {timing.tail / timing.median:.2f} medians"
        return Row(f"{case}, {count:,} exemplars", timing, note=note)

    yield frames("frame", perception.process)
    with patch.object(background, "PAUSE", 0.0):
        yield frames("frame, refits back to back", with_refit)
        classifier.close()
    lessons = objects(options.sized(60) + 1, stream=2, points=1024)[0]
    perception.teach_object(KINDS[0], perception.view().objects[0].id)
    adding = timed(teach, lessons)
    note = f"an empty commit to this disk takes {milliseconds(_commit_seconds(teacher.bank))} ms"
    yield Row(f"add an exemplar to {count:,}", adding, note=note)
    opening = timed(lambda bank: Teacher(bank, FewShotClassifier()), [teacher.bank] * 4)
    yield Row(f"open a bank of {count:,}", opening)


def _commit_seconds(bank: Bank) -> float:
    def commit(_: int) -> None:
        with writing(bank.path) as database:
            database.execute("UPDATE revision SET token = random()")

    return timed(commit, range(20)).median
