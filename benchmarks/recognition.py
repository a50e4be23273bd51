"""The classifier, the bank, active learning and transport, beside scikit-learn and POT.

python benchmarks/recognition.py [live] [batch] [large] [active] [transport]

Features are those of the encoder's simulated reference objects, multiplied by adding noise.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import numpy as np
import ot
from sklearn.cluster import DBSCAN
from sklearn.ensemble import RandomForestClassifier
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

from fspc_ros.evaluation.learners import PointLearner
from fspc_ros.evaluation.random_forest import TREES
from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.classifier import FewShotClassifier
from fspc_ros.fewshot.paper import vote_in_clusters
from fspc_ros.fewshot.support import Support
from fspc_ros.fewshot.teacher import Teacher
from fspc_ros.fewshot.transport import exact_transport

RNG = np.random.default_rng(0)


def objects(count: int) -> tuple[np.ndarray, np.ndarray]:
    features, classes = FewShotClassifier().encoder.reference()
    common = np.flatnonzero(np.isin(classes, np.argsort(-np.bincount(classes))[:12]))
    rows = RNG.choice(common, count)
    noise = RNG.normal(0, 0.5 * features.std(), (count, features.shape[1]))
    return (features[rows] + noise).astype(np.float32), np.unique(
        classes[rows], return_inverse=True
    )[1]


def milliseconds(job: Callable[[], object], repeats: int = 1, pause: float = 0) -> np.ndarray:
    times = []
    for _ in range(repeats):
        sleep(pause)
        start = perf_counter()
        job()
        times.append(1000 * (perf_counter() - start))
    return np.array(times)


def show(name: str, times: np.ndarray) -> None:
    median, slow = np.percentile(times, [50, 99])
    print(f"{name}: median {median:.2f} ms, 99th percentile {slow:.2f} ms")


def race(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    fast, slow = milliseconds(ours, 2)[-1], milliseconds(theirs)[0]
    print(f"{name}: {fast:.0f} ms against {slow:.0f} ms, {slow / fast:.1f} times faster")


def live() -> None:
    frame, seen = objects(30)[0], objects(400)[0]
    for count in (200, 10_000):
        classifier = FewShotClassifier().fit_features(*objects(count))
        classifier.warm_up()
        show(
            f"assign 30, {count} exemplars", milliseconds(lambda c=classifier: c.assign(frame), 500)
        )
    classifier.observe_features(seen)
    show(
        "the same at 30 Hz through a refit",
        milliseconds(lambda: classifier.assign(frame), 90, 1 / 30),
    )
    classifier.fit_features(*objects(count))
    show("the same with a full map's votes", milliseconds(lambda: classifier.assign(frame), 500))
    with TemporaryDirectory() as folder:
        bank = Bank(Path(folder, "bank.db"))
        for label in range(20):
            size = RNG.uniform(0.2, 2, 3)
            bank.add(str(label), list(RNG.random((count // 20, 64, 3)) * size))
        teacher = Teacher(bank, classifier)
        adding = milliseconds(lambda: teacher.add("0", [RNG.random((1024, 3))]), 40)
        show(f"add an exemplar to {count}", adding)


def batch(count: int = 2000) -> None:
    (taught, classes), queries = objects(120), objects(count)[0]

    def plain() -> None:
        positions = TSNE(n_jobs=-1).fit_transform(np.concatenate([taught, queries]))
        radius = 2.5 * np.median(NearestNeighbors().fit(positions).kneighbors()[0][:, -1])
        vote_in_clusters(positions, DBSCAN(eps=radius).fit_predict(positions), classes)

    race(
        f"embed, cluster and assign {count}",
        lambda: FewShotClassifier().fit_features(taught, classes).predict_features(queries),
        plain,
    )


def large() -> None:
    batch(20_000)


def active() -> None:
    features, classes = objects(35_000)
    labelled, pool = Support.of(features[:5000, :16], classes[:5000] % 3, 3), features[5000:, :16]

    def plain() -> None:
        forest = RandomForestClassifier(TREES, n_jobs=-1).fit(labelled.features, labelled.classes)
        np.argsort(np.diff(np.sort(forest.predict_proba(pool))[:, -2:])[:, 0])

    race(
        "a round of breaking ties, 5,000 labels and 30,000 candidates",
        lambda: PointLearner().fit(labelled, RNG).ask("breaking-ties", pool, 300, RNG),
        plain,
    )


def transport() -> None:
    (source, classes), target = objects(9000), objects(3000)[0]
    values = np.eye(12)[classes]

    def plain() -> None:
        cost = ot.dist(source.astype(np.float64), target.astype(np.float64), metric="euclidean")
        ot.emd([], [], cost, numItermax=100_000_000).T @ values

    race("transport 9,000 to 3,000", lambda: exact_transport(source, values, target, RNG), plain)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (live, batch, large, active, transport)}
    for name in sys.argv[1:] or ["live", "batch", "active", "transport"]:
        parts[name]()
