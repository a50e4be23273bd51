"""Rotations (3, 3) and poses (4, 4). A pose named `a_from_b` takes points from frame b to a."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from fspc_ros.errors import InputError


def pose_from(translation: ArrayLike, quaternion: ArrayLike) -> np.ndarray:
    """The pose of a translation and a quaternion in ROS order (x, y, z, w)."""
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    pose[:3, 3] = translation
    return pose


def quaternion_of(rotation: np.ndarray) -> np.ndarray:
    """(x, y, z, w), as ROS orders it."""
    return Rotation.from_matrix(rotation).as_quat()


def transform(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Move points (..., 3). The result is float64 if either input is."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def about_z(angle: float) -> np.ndarray:
    """The rotation by `angle` radians about the vertical."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


def upright_rotation(up: ArrayLike) -> np.ndarray:
    """A rotation that takes `up` to +z. It is the identity where z is up already."""
    z = np.asarray(up, dtype=np.float64)
    if z.shape != (3,) or not np.isfinite(z).all() or not z.any():
        raise InputError(f"up must be three finite numbers, not all zero; got {up!r}")
    z = z / np.linalg.norm(z)
    x = np.eye(3)[int(abs(z[0]) > 0.9)]
    x = x - z * (x @ z)
    x /= np.linalg.norm(x)
    return np.array([x, np.cross(z, x), z])
