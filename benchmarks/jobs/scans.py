"""Registered scans, from two rooms to a building, beside Open3D and scikit-learn's forest."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.baselines import geometry
from benchmarks.baselines.learning import label_points
from benchmarks.inputs import SEED, building
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import timed, timed_apart
from fspc_ros import PointLabeller, segment
from fspc_ros.evaluation.points.simulated_rooms import simulated_rooms
from fspc_ros.semantics.features.point_features import point_features

Work = Callable[[np.ndarray], object]


def run(options: Options) -> Iterator[Row]:
    dataset = simulated_rooms(options.sized(4), SEED, options.sized(50_000))
    rooms = [room.xyz for room in dataset.rooms]
    labeller = PointLabeller().fit_dataset(dataset)
    features = [np.column_stack([geometry.point_features(xyz), xyz[:, 2]]) for xyz in rooms]
    labels = np.concatenate([room.labels for room in dataset.rooms])
    forest = RandomForestClassifier(50, min_samples_leaf=5, n_jobs=-1)
    forest.fit(np.concatenate(features)[::8], labels[::8])
    contests: dict[str, tuple[Work, Work]] = {
        "segment": (partial(segment, up=(0, 0, 1)), geometry.segment),
        "point features": (partial(point_features, neighbours=30), geometry.point_features),
        "label points": (labeller.predict, partial(label_points, forest, geometry.point_features)),
    }
    for case, (ours, stock) in contests.items():
        for points, runs in ((100_000, 3), (1_000_000, 1)):
            scans = [rooms[0]] + [building(rooms, options.sized(points))] * runs
            yield Row(
                f"{case}, {len(scans[1]):,} points", timed(ours, scans), timed_apart(stock, scans)
            )
