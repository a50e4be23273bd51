"""A simulated floor with a few things standing well apart, seen by a depth camera."""

from functools import cache

import numpy as np

from fspc_ros.simulation.imaging.depth_noise import CameraModel
from fspc_ros.simulation.imaging.raster import look_at
from fspc_ros.simulation.mesh import box, cylinder, moved
from fspc_ros.simulation.scene import Scene
from fspc_ros.simulation.sensors import depth_camera

# Where the middle of each is, in the map.
LEFT_CARTON, POST, RIGHT_CARTON = THINGS = (2.2, 0.9, 0.2), (2.4, 0.0, 0.5), (2.2, -0.9, 0.2)
POSE = look_at(np.array([0.0, 0.0, 1.5]), np.array([2.2, 0.0, 0.3]))
TURNED_AWAY = look_at(np.array([0.0, 0.0, 1.5]), np.array([-2.2, 0.0, 0.0]))
_CAMERA = CameraModel(
    field_of_view=1.2, noise=0.0005, waviness=0.0001, step=0.001, flying=0, steepest=20, holes=0
)


@cache
def capture(things=THINGS, width=200, turned_away=False):
    parts = [("floor", moved(box(9, 9, 0.1), z=-0.1))]
    for x, y, z in things:
        mesh = cylinder(0.15, 1.0) if (x, y, z) == POST else box(0.5, 0.4, 0.4)
        parts.append(("carton", moved(mesh, x, y)))
    scene = Scene.of(parts, np.zeros((1, 3)), np.zeros((1, 3)))
    pose = TURNED_AWAY if turned_away else POSE
    return depth_camera(scene, np.random.default_rng(0), pose, width, _CAMERA)


def in_camera(point):
    return POSE[:3, :3].T @ (point - POSE[:3, 3])
