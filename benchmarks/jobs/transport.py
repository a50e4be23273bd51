"""Carrying labels to unlabelled objects, beside POT's exact transport."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.baselines.learning import transport
from benchmarks.inputs import KINDS, generator, objects
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import timed, timed_apart
from fspc_ros import FewShotClassifier
from fspc_ros.fewshot.active.transport import exact_transport


def run(options: Options) -> Iterator[Row]:
    classifier, (clouds, classes) = FewShotClassifier(), objects(options.sized(9000))
    sources, values = classifier.describe(clouds), np.eye(len(KINDS))[classes]
    clouds, truth = objects(options.sized(3000), stream=1)
    targets = classifier.describe(clouds)
    for part, runs in ((10, 5), (1, 1)):
        known, asked = slice(len(sources) // part), slice(len(targets) // part)
        case = f"{known.stop:,} to {asked.stop:,}"
        inputs = [targets[:20]] + [targets[asked]] * runs
        source = (sources[known], values[known])
        stock = timed_apart(partial(transport, *source), inputs, np.asarray)
        exact = timed(partial(exact_transport, *source, rng=generator(0)), inputs, np.asarray)
        right, theirs = (np.mean(t.kept[0].argmax(1) == truth[asked]) for t in (exact, stock))
        yield Row(
            f"{case}, as published", exact, stock, f"{right:.0%} right, baseline {theirs:.0%}"
        )
        classifier.fit_features(sources[known], classes[known])
        auto = timed(classifier.transfer_labels, inputs, tuple)
        rows, labels = auto.kept[0]
        note = f"{np.mean(labels == truth[rows]):.0%} right of the {len(rows):,} kept"
        yield Row(f"{case}, auto", auto, stock, note)
