"""Object clouds to feature vectors."""

import hashlib
import logging
import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fspc_ros import __version__
from fspc_ros.compute import one_blas_thread, pick_device
from fspc_ros.features.model import SHIPPED, EncoderModel, Reference, load_encoder
from fspc_ros.features.sampling import pack
from fspc_ros.features.size import SIZE_COLUMNS, size_code
from fspc_ros.geometry.sharing import share

_BATCH = 256  # Objects prepared at once, which bounds the memory of a long list.
_log = logging.getLogger(__name__)


class Encoder:
    """Describes objects with the shipped model, or one from `fspc train`. Any thread may call.

    `fingerprint` changes whenever the features would, so that caches of them can be dropped.
    """

    def __init__(self, model: str | Path | None = None, device: str = "auto") -> None:
        path = Path(model).expanduser() if model else SHIPPED
        modified = path.stat().st_mtime_ns if path.is_file() else 0
        loaded = _loaded(path.resolve(), modified)
        self._model, self._reference, self.fingerprint = loaded
        self.dimension = self._model.dimension + SIZE_COLUMNS
        self.size_columns = SIZE_COLUMNS
        self.device = pick_device(device)
        self._halved: Any = None  # The model on the GPU.

    def encode(self, clouds: Sequence[np.ndarray], use_size: bool = True) -> np.ndarray:
        """Features (N, dimension) float32 of clouds (n, 3) in metres with z up.

        Non-finite points are ignored, and a cloud with no other raises `InputError`. The last
        `size_columns` hold the metric size. Without `use_size` they are 0, and scale is ignored.
        """
        features = np.empty((len(clouds), self.dimension), np.float32)
        for start in range(0, len(clouds), _BATCH):
            stop = min(start + _BATCH, len(clouds))
            parts = _parts(start, stop, self._model.architecture.cpu_batch)
            found = None if self.device == "cpu" else self._on_gpu(clouds, parts, use_size)
            features[start:stop] = self._on_cpu(clouds, parts, use_size) if found is None else found
        return features

    def reference(self, use_size: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Features (M, dimension) and classes (M,) of objects that were not trained on."""
        stored = self._reference
        return _with_size(stored.shapes[int(use_size)], stored.sizes, use_size), stored.classes

    def _prepared(self, clouds: Sequence[np.ndarray], part: slice) -> tuple[np.ndarray, np.ndarray]:
        return self._model.architecture.prepare(*pack(clouds[part], part.start))

    @one_blas_thread()
    def _on_cpu(
        self, clouds: Sequence[np.ndarray], parts: list[slice], use_size: bool
    ) -> np.ndarray:
        def describe(piece: int) -> np.ndarray:
            inputs, sizes = self._prepared(clouds, parts[piece])
            return _with_size(self._model(inputs, sizes, use_size), sizes, use_size)

        return np.concatenate(share(describe, len(parts)))

    def _on_gpu(
        self, clouds: Sequence[np.ndarray], parts: list[slice], use_size: bool
    ) -> np.ndarray | None:
        """None if the GPU fails, after which this encoder stays on the CPU."""
        import torch

        prepared = share(lambda piece: self._prepared(clouds, parts[piece]), len(parts))
        inputs, sizes = map(np.concatenate, zip(*prepared, strict=True))
        device = self.device
        try:
            model = self._halved = self._halved or _in_half_precision(self._model, device)
            with torch.inference_mode():
                sent = (torch.from_numpy(array).to(device).half() for array in (inputs, sizes))
                shapes = model(*sent, use_size).cpu()
        except RuntimeError as error:
            reason = str(error).partition("\n")[0]
            _log.warning("Describing objects on the CPU from now on, as the GPU failed: %s", reason)
            self.device, self._halved = "cpu", None
            return None
        return _with_size(shapes.numpy(), sizes, use_size)


def _parts(start: int, stop: int, most: int) -> list[slice]:
    """Even pieces for two cores."""
    count = stop - start
    pieces = min(count, 2 * math.ceil(count / most / 2))
    ends = (start + count * i // pieces for i in range(pieces + 1))
    return [slice(first, last) for first, last in pairwise(ends)]


def _with_size(shapes: np.ndarray, sizes: np.ndarray, use_size: bool) -> np.ndarray:
    return np.hstack([shapes, size_code(sizes) * np.float32(use_size)])


def _in_half_precision(model: EncoderModel, device: str) -> Any:
    """The projection stays in float32, as it magnifies small differences."""
    from fspc_ros.networks.trainable import fold_batch_norm, trainable

    module = trainable(model)
    fold_batch_norm(module)
    module.to(device).network.half()
    return module


@lru_cache(maxsize=4)
def _loaded(path: Path, _modified: int) -> tuple[EncoderModel, Reference, str]:
    """The model, its references, and its fingerprint."""
    model, reference = load_encoder(path)
    # The release counts too, as the inputs and the size code are not in the file.
    digest = hashlib.sha256(__version__.encode() + path.read_bytes())
    return model, reference, digest.hexdigest()[:16]
