"""A steady colour for each label, the same in RViz, the browser and pictures."""

import colorsys
import zlib

from fspc_ros.fewshot.labels import UNKNOWN

_UNKNOWN_COLOR = (128, 138, 156)


def label_color(label: str) -> tuple[int, int, int]:
    """Red, green and blue from 0 to 255. It depends on the label's text alone; unknown is grey."""
    if label == UNKNOWN:
        return _UNKNOWN_COLOR
    digest = zlib.crc32(label.encode(errors="replace"))
    hue, lightness = digest % 360 / 360, 0.42 + 0.06 * (digest // 360 % 3)
    red, green, blue = colorsys.hls_to_rgb(hue, lightness, 0.72)
    return round(255 * red), round(255 * green), round(255 * blue)
