"""The colours of a labelled scan, the same in files, pictures and RViz."""

import numpy as np

from fspc_ros.viewer.colors import label_color

# Muted, so that furniture stands out.
_STRUCTURE = {
    "floor": (214, 203, 180),
    "wall": (222, 226, 232),
    "ceiling": (196, 214, 205),
    "door": (150, 111, 81),
    "window": (166, 206, 227),
}


def class_color(name: str) -> tuple[int, int, int]:
    return _STRUCTURE.get(name) or label_color(name)


def paint(labels: np.ndarray, names: dict[int, str]) -> np.ndarray:
    """Colours (N, 3) uint8. A label without a name is coloured by its number."""
    present = np.unique(labels)
    palette = [class_color(names.get(label, str(label))) for label in present.tolist()]
    return np.array(palette, np.uint8).reshape(-1, 3)[np.searchsorted(present, labels)]
