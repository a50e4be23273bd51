"""From a cloud to labels, with Open3D, a stock PointNet and logistic regression.

As a script: `python -m benchmarks.baselines.pipeline FEATURES.npz CLOUD`.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.baselines.geometry import read, segment
from benchmarks.baselines.pointnet import StockEncoder


@dataclass(frozen=True)
class StockPipeline:
    encoder: StockEncoder
    head: LogisticRegression
    preset: str = "room"

    @classmethod
    def taught(cls, clouds: list[np.ndarray], classes: np.ndarray, preset: str) -> "StockPipeline":
        encoder = StockEncoder()
        return cls(encoder, LogisticRegression().fit(encoder(clouds), classes), preset)

    def __call__(self, xyz: np.ndarray) -> list[int]:
        objects = segment(xyz, self.preset)
        return self.head.predict(self.encoder(objects)).tolist() if objects else []


if __name__ == "__main__":
    taught = np.load(sys.argv[1])
    head = LogisticRegression().fit(taught["features"], taught["classes"])
    print(StockPipeline(StockEncoder(), head)(read(Path(sys.argv[2]))))
