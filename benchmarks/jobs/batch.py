"""Embed, cluster and assign features with 120 exemplars, beside scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.baselines.learning import embed_cluster_assign
from benchmarks.inputs import objects
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import timed, timed_apart
from fspc_ros import FewShotClassifier

# scikit-learn's default is 1,000 iterations. With 300, the large case's ratios are lower bounds.
_ITERATIONS = {2000: 1000, 20_000: 300}


def run(options: Options) -> Iterator[Row]:
    describe, (clouds, classes) = FewShotClassifier().describe, objects(120)
    taught = describe(clouds)
    for count, iterations in _ITERATIONS.items():
        clouds, truth = objects(options.sized(count), stream=1)
        queries = describe(clouds)
        batches = [queries[:40], queries]
        plain = partial(embed_cluster_assign, taught, classes, iterations=iterations)
        stock = timed_apart(plain, batches, np.asarray)
        for method in ("auto", "paper"):
            classifier = FewShotClassifier(method=method, reject_unknown=False)
            classifier.fit_features(taught, classes)
            ours = timed(classifier.predict_features, batches, np.asarray)
            right, theirs = (np.mean(timing.kept[0] == truth) for timing in (ours, stock))
            note = f"{right:.0%} right, baseline {theirs:.0%} after {iterations} iterations"
            yield Row(f"{len(queries):,} objects, {method}", ours, stock, note)
