"""A steady colour for each label, the same in RViz, the browser and pictures."""

import zlib
from functools import lru_cache

import numpy as np

from fspc_ros.fewshot.labels import UNKNOWN

_UNKNOWN_COLOR = (140, 150, 168)
_SEED = 107111  # One that keeps the usual names of furniture far apart in hue.
# Ottosson's Oklab, in which equal steps of hue look equal, to linear RGB by way of cone responses.
_CONES = np.array([[1, 0.3963, 0.2158], [1, -0.1056, -0.0639], [1, -0.0895, -1.2915]])
_RGB = np.array([[4.0767, -3.3077, 0.231], [-1.2684, 2.6098, -0.3413], [-0.0042, -0.7034, 1.7076]])


@lru_cache(maxsize=1024)
def label_color(label: str) -> tuple[int, int, int]:
    """Red, green and blue from 0 to 255. It depends on the label's text alone; unknown is grey."""
    if label == UNKNOWN:
        return _UNKNOWN_COLOR
    digest = zlib.crc32(label.encode(errors="replace"), _SEED)
    hue, lightness = np.radians(digest % 360), 0.62 + 0.05 * (digest // 360 % 3)
    linear = _RGB @ (_CONES @ (lightness, 0.16 * np.cos(hue), 0.16 * np.sin(hue))) ** 3
    red, green, blue = (round(255 * value ** (1 / 2.2)) for value in linear.clip(0, 1).tolist())
    return red, green, blue
