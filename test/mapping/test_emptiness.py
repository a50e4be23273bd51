import numpy as np
import pytest

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.mapping.emptiness import why_empty

CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T * 3.0


@pytest.mark.parametrize(
    ("xyz", "kept", "cause"),
    [
        (np.full((4, 4, 3), np.nan), 0, "no finite points"),
        (CORNERS * (1, 1, 0), 8, "flat"),
        (CORNERS * 1000, 0, "x 3,000.00 m, and only 0 are kept by a range of 0.2 to 10 m"),
        (CORNERS, 7, "preset room sees only floor"),
    ],
)
def test_the_cause_is_told_from_the_cloud(xyz, kept, cause):
    assert cause in why_empty(xyz, kept, SegmentationSettings())
