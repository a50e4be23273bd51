"""OBJ, STL, OFF and GLB meshes."""

from pathlib import Path

import numpy as np
import trimesh

from fspc_ros.errors import InputError
from fspc_ros.io.cloud import Cloud


def read(path: Path) -> Cloud:
    mesh = trimesh.load_mesh(path, process=False, skip_materials=True)
    if not len(mesh.faces):
        raise InputError("it holds no triangles")
    return Cloud(np.array(mesh.vertices), faces=np.array(mesh.faces))


def sample(xyz: np.ndarray, faces: np.ndarray, count: int) -> np.ndarray:
    """Points spread evenly over the triangles, the same ones every time."""
    mesh = trimesh.Trimesh(xyz, faces, process=False)
    return np.array(trimesh.sample.sample_surface(mesh, count, seed=0)[0])
