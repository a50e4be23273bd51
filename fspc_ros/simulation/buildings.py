"""Registered scans of several rooms, wall to wall."""

import numpy as np
from numpy.random import Generator

from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.labels import CLASSES
from fspc_ros.simulation.scene import Capture, Scene
from fspc_ros.simulation.scenes import room
from fspc_ros.simulation.sensors import fused_scan

_POINTS_A_ROOM = 40_000


def building(rng: Generator, catalogue: Catalogue, rooms: int) -> tuple[Scene, Capture]:
    """Rooms in two rows, back to back, and their scan. Each is scanned from within by itself."""
    handheld, thickness = rng.random() < 0.4, rng.uniform(0.07, 0.3)
    row_ends, first_instance, columns = [0.0, 0.0], 0, []
    for number in range(rooms):
        scene, row = room(rng, catalogue), number % 2
        scan = fused_scan(scene, rng, handheld, _POINTS_A_ROOM)
        xyz = scan.upright()
        # Percentiles, because door recesses and windows reach beyond the walls' faces.
        walls = xyz[scan.classes == CLASSES.index("wall")]
        low, high = np.percentile(walls if len(walls) else xyz, (2, 98), axis=0)
        shift = np.array([row_ends[row] - low[0], thickness - low[1] if row else -high[1], 0])
        row_ends[row] += high[0] - low[0] + thickness
        instances = (scene.instances + first_instance, scan.instances + first_instance)
        columns.append((scene.triangles + shift, scene.classes, xyz + shift, *instances))
        first_instance += len(scene.classes)
    triangles, classes, xyz, of_triangle, of_point = map(np.concatenate, zip(*columns, strict=True))
    nowhere = np.empty((0, 3))
    return (
        Scene(triangles.astype(np.float32), of_triangle, classes, nowhere, nowhere),
        Capture(xyz.astype(np.float32), np.eye(4), classes[of_point], of_point),
    )
