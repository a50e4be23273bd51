"""Metric size as features: waves over the log sizes, whose dot product falls as sizes differ."""

import numpy as np

from fspc_ros.features.inputs import DIAGONAL

# Radians for a factor of e in size. Depth and height change most with the view, so count half.
_FREQUENCIES = np.outer((1, 2, 4), (1, 0.5, 0.5, 1, 0.5, 0.5, 1, 1)).astype(np.float32)
SIZE_COLUMNS = 2 * _FREQUENCIES.size
# A sensor sees a small thing whole but its shape blurred, and furniture sharp but in part. So the
# waves shorten with size, as this power of it.
_FINER_WHEN_SMALL = 0.3
_LENGTH = 0.7  # Of the code, beside shape features of length 1.


def size_code(sizes: np.ndarray) -> np.ndarray:
    """Log sizes (N, SIZES) to (N, SIZE_COLUMNS)."""
    diagonal = sizes[:, DIAGONAL, None]
    slope = np.exp(-_FINER_WHEN_SMALL * diagonal)
    warped = slope * (sizes - diagonal - 1 / _FINER_WHEN_SMALL)
    phases = (warped[:, None] * _FREQUENCIES).reshape(len(sizes), _FREQUENCIES.size)
    return np.hstack([np.cos(phases), np.sin(phases)]) * (_LENGTH / _FREQUENCIES.size**0.5)
