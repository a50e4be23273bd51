"""A training step on the CPU, beside a stock PointNet with Adam on as many clouds."""

from collections.abc import Iterator

import numpy as np

from benchmarks.baselines.pointnet import StockTrainer
from benchmarks.inputs import objects
from benchmarks.options import Options
from benchmarks.report import Row
from benchmarks.timing import Timing, timed, timed_apart
from fspc_ros.features.model import EncoderModel
from fspc_ros.networks.trainable import trainable
from fspc_ros.training.augment import RecordedObject
from fspc_ros.training.loop import train
from fspc_ros.training.objectives import Classification, Contrast
from fspc_ros.training.views import gather_views


def run(options: Options) -> Iterator[Row]:
    for count in (8,) if options.quick else (8, 32):
        clouds, classes = objects(count, points=1024)
        stock = timed_apart(StockTrainer(clouds, classes), range(3))
        for name, steps in (("cells", 20), ("published", 3)):
            ours = _steps(name, clouds, classes, options.sized(steps))
            yield Row(f"{count} clouds, {name}", ours, stock)


def _steps(name: str, clouds: list[np.ndarray], classes: np.ndarray, steps: int) -> Timing:
    """The mean step of a short run, the making of its optimizer included."""
    model = trainable(EncoderModel(name))
    sources = [RecordedObject(str(c), x, False) for c, x in zip(classes, clouds, strict=True)]
    views = gather_views(sources, 2, model.architecture.prepare, model.architecture.reach, 0, 1)
    # A contrastive batch holds two views of each object.
    recipe, batch = (
        (Contrast, len(clouds) // 2) if name == "cells" else (Classification, len(clouds))
    )
    objective = recipe(model, views, batch, "cpu")
    whole = timed(lambda count: train(objective, objective, count, reports=1), [2, steps])
    return Timing([whole.median / steps], whole.megabytes)
