"""Object clouds to feature vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fspc_ros.features.inputs import CHANNELS, SAMPLES, SIZES, network_inputs
from fspc_ros.features.sampling import pack


class Encoder:
    """PROVISIONAL (random features), until the network is trained."""

    def __init__(self, model: str | Path | None = None, device: str = "auto") -> None:
        self.fingerprint = "provisional"
        self.dimension = 256
        self.size_columns = SIZES
        self.calibration: dict[str, float] = {}
        self._weights = np.random.default_rng(0).normal(size=(CHANNELS, 248)).astype(np.float32) / 4

    def encode(self, clouds: Sequence[np.ndarray], use_size: bool = True) -> np.ndarray:
        samples, sizes = network_inputs(*pack(clouds))
        shape = np.maximum(samples @ self._weights, 0).mean(1)
        return np.hstack([shape * 4, sizes * 3 * use_size])

    def reference(self, use_size: bool = True) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros((0, self.dimension), np.float32), np.zeros(0, int)
