"""PLY, for clouds and meshes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import MAX_FILE_POINTS, Cloud, check_size, cloud_from_columns

_TYPE_NAMES = {
    "i1": "char",
    "u1": "uchar",
    "i2": "short",
    "u2": "ushort",
    "i4": "int",
    "u4": "uint",
    "f4": "float",
    "f8": "double",
}


def read(path: Path) -> Cloud:
    from trimesh.exchange.ply import load_ply
    from trimesh.geometry import triangulate_quads

    with path.open("rb") as file:
        loaded = load_ply(file, fix_texture=False, skip_materials=True)
    vertex = loaded["metadata"]["_ply_raw"]["vertex"]
    if not vertex["length"]:
        return Cloud(np.empty((0, 3), np.float32))
    check_size(vertex["length"], MAX_FILE_POINTS)
    scalars = [name for name, dtype in vertex["properties"].items() if "," not in dtype]
    cloud = cloud_from_columns({name: vertex["data"][name].reshape(-1) for name in scalars})
    if len(cloud.xyz) != vertex["length"]:
        raise InputError(
            f"its header promises {vertex['length']} points, but it has {len(cloud.xyz)}"
        )
    faces = loaded.get("faces")
    return cloud if faces is None else replace(cloud, faces=triangulate_quads(faces))


def write(path: Path, cloud: Cloud) -> None:
    """Binary, with the coordinates' own precision, which trimesh's writer would cut to float32."""
    columns = dict(zip("xyz", cloud.xyz.T, strict=True))
    if cloud.colors is not None:
        columns |= dict(zip(("red", "green", "blue"), cloud.colors.T, strict=True))
    columns |= {"_".join(name.split()): values for name, values in cloud.fields.items()}
    types = {name: _type_code(values) for name, values in columns.items()}
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(cloud.xyz)}",
        *(f"property {_TYPE_NAMES[code]} {name}" for name, code in types.items()),
        "end_header\n",
    ]
    dtype = np.dtype([(name, f"<{code}") for name, code in types.items()])
    with path.open("wb") as file:
        file.write("\n".join(header).encode())
        np.rec.fromarrays(list(columns.values()), dtype=dtype).tofile(file)


def _type_code(values: np.ndarray) -> str:
    """PLY has neither booleans nor 64-bit integers."""
    code = values.dtype.str[1:]
    if code in _TYPE_NAMES:
        return code
    return "i4" if values.dtype.kind != "f" and (values.astype("i4") == values).all() else "f8"
