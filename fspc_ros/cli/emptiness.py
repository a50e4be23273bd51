"""Why a cloud gave no objects, and what to try."""

import logging
from pathlib import Path

import numpy as np

from fspc_ros.config.segmentation import SegmentationSettings

_FLAT_METRES = 0.001

_log = logging.getLogger(__name__)


def explain_emptiness(
    source: Path, xyz: np.ndarray, kept_points: int, settings: SegmentationSettings
) -> None:
    _log.warning(f"{source}: no objects. {_why_empty(xyz, kept_points, settings)}")


def _why_empty(xyz: np.ndarray, kept_points: int, settings: SegmentationSettings) -> str:
    finite = xyz[np.isfinite(xyz).all(axis=-1)]
    if not len(finite):
        return "The cloud has no finite points."
    low, high = np.quantile(finite, (0.01, 0.99), axis=0)
    size = f"Its {len(finite):,} points span {' x '.join(f'{n:,.2f}' for n in high - low)} m"
    if (high - low).min() < _FLAT_METRES:
        return f"{size}: they are flat, as from a 2D scanner, and objects need three dimensions."
    whole = "or `fspc classify --whole` if the cloud is one object."
    if kept_points < len(finite) / 2:
        return (
            f"{size}, and only {kept_points:,} are {settings.min_range:g} to "
            f"{settings.max_range:g} m from the sensor. Try --max-range, --min-range, --unit, "
            f"another --preset, {whole}"
        )
    return (
        f"{size}, and preset {settings.preset} sees only floor, walls or scraps in them. "
        f"Try another --preset, --voxel-size, --unit, --up, {whole}"
    )
