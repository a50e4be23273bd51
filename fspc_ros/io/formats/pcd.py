"""PCD, the Point Cloud Library's format."""

from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from pypcd4 import Encoding, MetaData, PointCloud

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import MAX_FILE_POINTS, Cloud, check_size, cloud_from_columns
from fspc_ros.io.pointcloud2 import unpack_rgb


def read(path: Path) -> Cloud:
    with path.open("rb") as file:
        header = _read_header(file)
        check_size(header.points, MAX_FILE_POINTS)
        records = _read_records(file, header)
    if len(records) != header.points:
        raise InputError(f"its header promises {header.points} points, but it has {len(records)}")
    # pypcd4 gives PCL's padding fields names that start with "#".
    columns = {name: records[name] for name in records.dtype.names or () if name[0] != "#"}
    for name in columns.keys() & {"rgb", "rgba"}:
        columns |= _unpack_colors(columns.pop(name), header.data == Encoding.ASCII)
    organised = header.width > 1 and 0 < header.width * header.height == header.points
    return replace(cloud_from_columns(columns), rows=header.height if organised else 1)


def _read_header(file: BinaryIO) -> MetaData:
    lines = []
    for raw in islice(file, 1000):
        line = raw.decode("utf-8-sig", "replace").strip()
        if not line.startswith("VERSION"):  # pypcd4 refuses older ones, which it can read.
            lines.append(line)
        if line.startswith("DATA"):
            return MetaData.parse_header(lines)
    raise InputError("it has no PCD header")


def _read_records(file: BinaryIO, header: MetaData) -> np.ndarray:
    if header.data == Encoding.ASCII and header.points:
        # Text often has more digits than the float32 it declares, and map coordinates need them.
        names = header.build_dtype().names or ()
        return np.loadtxt(file, np.dtype([(name, "f8") for name in names]), ndmin=1)
    tidied: Any = BytesIO(header.compose_header().encode() + file.read())
    return PointCloud.from_fileobj(tidied).pc_data


def _unpack_colors(packed: np.ndarray, from_text: bool) -> dict[str, np.ndarray]:
    """The bits of a float32 or uint32. In text, PCL has printed them as either."""
    if from_text:
        packed = np.nan_to_num(packed)
        packed = packed.astype(np.uint32 if (packed == np.rint(packed)).all() else np.float32)
    return dict(zip("rgb", unpack_rgb(packed.view(np.uint32)).T, strict=True))
