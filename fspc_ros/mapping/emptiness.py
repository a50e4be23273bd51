"""Why a cloud gave no objects. The node and the command add which of their settings to try."""

import numpy as np

from fspc_ros.config.segmentation import SegmentationSettings

_FLAT_METRES = 0.001


def why_empty(xyz: np.ndarray, kept_points: int, settings: SegmentationSettings) -> str:
    """A clause without a full stop. It reads the whole cloud, so it is not for every frame."""
    finite = xyz[np.isfinite(xyz).all(axis=-1)]
    if not len(finite):
        return "the cloud has no finite points"
    span = np.ptp(np.quantile(finite, (0.01, 0.99), axis=0), axis=0)
    size = f"the cloud's {len(finite):,} points span {' x '.join(f'{n:,.2f}' for n in span)} m"
    if span.min() < _FLAT_METRES:
        return f"{size}: they are flat, as from a 2D scanner, and objects need three dimensions"
    if kept_points < len(finite) / 2:
        return (
            f"{size}, and only {kept_points:,} are kept by a range of {settings.min_range:g} to "
            f"{settings.max_range:g} m"
        )
    return f"{size}, and preset {settings.preset} sees only floor, walls or scraps in them"
