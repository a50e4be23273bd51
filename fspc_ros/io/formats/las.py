"""LAS and its compressed form, LAZ."""

from pathlib import Path

import laspy
import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import MAX_FILE_POINTS, Cloud, check_size, cloud_from_columns


def read(path: Path) -> Cloud:
    with laspy.open(path) as reader:
        promised = reader.header.point_count
        check_size(promised, MAX_FILE_POINTS)
        las = reader.read()
    if len(las.points) != promised:
        raise InputError(f"its header promises {promised} points, but it has {len(las.points)}")
    # X, Y and Z are the stored integers; x, y and z are scaled.
    names = [*"xyz", *list(las.point_format.dimension_names)[3:]]
    columns = {name: np.asarray(las[name]) for name in names}
    return cloud_from_columns({name: c for name, c in columns.items() if c.ndim == 1})


def write(path: Path, cloud: Cloud, like: Path | None) -> None:
    """Write the finite points. The LAS file `like` lends its grid and coordinate system."""
    finite = np.isfinite(cloud.xyz).all(axis=1)
    xyz = cloud.xyz[finite].astype(np.float64)
    header = _header_of(like) if like else _new_header(xyz, cloud.colors is not None)
    known = set(header.point_format.dimension_names)
    fields = {name: values[finite] for name, values in cloud.fields.items()}
    header.add_extra_dims(
        [laspy.ExtraBytesParams(name, v.dtype) for name, v in fields.items() if name not in known]
    )
    las = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(len(xyz), header=header))
    las.x, las.y, las.z = xyz.T
    if cloud.colors is not None and "red" in known:
        las.red, las.green, las.blue = cloud.colors[finite].T.astype(np.uint16) * 257
    for name, values in fields.items():
        las[name] = _fitted(values, header.point_format.dimension_by_name(name))
    las.write(path)


def _header_of(path: Path) -> laspy.LasHeader:
    with laspy.open(path) as reader:
        return reader.header


def _new_header(xyz: np.ndarray, colored: bool) -> laspy.LasHeader:
    """With the coarsest decimal grid that holds every point, or the finest that int32 allows."""
    header = laspy.LasHeader(version="1.4", point_format=7 if colored else 6)
    header.offsets = np.floor(xyz.min(axis=0)) if len(xyz) else np.zeros(3)
    local = xyz - header.offsets
    for scale in 10.0 ** -np.arange(2, 8):
        steps = local / scale
        if (
            steps.max(initial=0) > 2e8
            or np.abs(steps - np.rint(steps)).max(initial=0) * scale < 1e-8
        ):
            break
    header.scales = np.full(3, scale)
    return header


def _fitted(values: np.ndarray, dimension: laspy.DimensionInfo) -> np.ndarray:
    """LAS fixes the type of fields such as intensity, and would wrap a value that is outside it."""
    if dimension.kind == laspy.DimensionKind.FloatingPoint or not dimension.is_standard:
        return values
    if not ((values >= dimension.min) & (values <= dimension.max) & (values % 1 == 0)).all():
        raise InputError(
            f"LAS holds {dimension.name} as whole numbers from {dimension.min} to "
            f"{dimension.max}, which these values are not: write a PLY file"
        )
    return values.astype(dimension.dtype or np.uint8)
