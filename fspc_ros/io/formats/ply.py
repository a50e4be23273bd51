"""PLY, for clouds and meshes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import MAX_FILE_POINTS, Cloud, check_size, cloud_from_columns
from fspc_ros.io.formats.common import LABELLED_MARK
from fspc_ros.io.formats.ply_elements import TYPE_NAMES, Table, read_header, read_tables

_START = "ply\nformat binary_little_endian 1.0\n"
_LABELLED_START = f"{_START}comment {LABELLED_MARK}\n"


def read(path: Path) -> Cloud:
    with path.open("rb") as file:
        is_text, elements = read_header(file)
        while elements and elements[-1].name not in ("vertex", "face"):
            elements.pop()  # Such as PCL's camera, or a range grid.
        counts = {element.name: element.count for element in elements}
        if "vertex" not in counts:
            raise InputError("it has no element named vertex")
        check_size(counts["vertex"], MAX_FILE_POINTS)
        names = (element.name for element in elements)
        tables = dict(zip(names, read_tables(file, is_text, elements), strict=True))
    columns = {name.removeprefix("diffuse_"): c for name, c in tables["vertex"].scalars.items()}
    cloud = cloud_from_columns(columns)
    faces = _triangles(tables.get("face", Table()))
    if not len(faces):
        return cloud
    if faces.min() < 0 or faces.max() >= len(cloud.xyz):
        raise InputError("it is damaged: a face names a vertex that it does not have")
    return replace(cloud, faces=faces)


def _triangles(faces: Table) -> np.ndarray:
    """(F, 3): each polygon as a fan from its first corner."""
    polygons = faces.lists.get("vertex_indices") or faces.lists.get("vertex_index")
    if polygons is None:
        return np.empty((0, 3), np.int64)
    lengths, corners = polygons
    first = np.repeat(np.cumsum(lengths) - lengths, lengths)
    third = np.flatnonzero(np.arange(len(corners)) >= first + 2)
    return corners[np.column_stack([first[third], third - 1, third])].astype(np.int64)


def is_labelled(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LABELLED_START)) == _LABELLED_START.encode()


def write(path: Path, cloud: Cloud, labelled: bool, like: Path | None) -> None:
    """Binary, with the coordinates' own precision, which trimesh's writer would cut to float32."""
    columns = dict(zip("xyz", cloud.xyz.T, strict=True))
    if cloud.colors is not None:
        columns |= dict(zip(("red", "green", "blue"), cloud.colors.T, strict=True))
    columns |= {"_".join(name.split()): values for name, values in cloud.fields.items()}
    types = {name: _type_code(values) for name, values in columns.items()}
    header = [
        f"element vertex {len(cloud.xyz)}",
        *(f"property {TYPE_NAMES[code]} {name}" for name, code in types.items()),
        "end_header\n",
    ]
    dtype = np.dtype([(name, f"<{code}") for name, code in types.items()])
    with path.open("wb") as file:
        file.write((_LABELLED_START if labelled else _START).encode())
        file.write("\n".join(header).encode())
        np.rec.fromarrays(list(columns.values()), dtype=dtype).tofile(file)


def _type_code(values: np.ndarray) -> str:
    """PLY has neither booleans nor 64-bit integers."""
    code = values.dtype.str[1:]
    if code in TYPE_NAMES:
        return code
    return "i4" if values.dtype.kind != "f" and (values.astype("i4") == values).all() else "f8"
