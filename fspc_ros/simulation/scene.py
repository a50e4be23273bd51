"""A scene, and what a sensor captures of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fspc_ros.simulation.labels import CLASSES, STRUCTURE
from fspc_ros.simulation.mesh import Mesh, join


@dataclass(frozen=True, eq=False)
class Scene:
    """Triangles in a world with z up and the floor at 0.

    `instances` gives each triangle's instance, and `classes` each instance's index in `CLASSES`.
    A sensor can stand at any of the `viewpoints` (N, 3), and finds something to see at any of the
    `targets` (M, 3). `support` is the instance of a tabletop scene's table.
    """

    triangles: Mesh
    instances: np.ndarray
    classes: np.ndarray
    viewpoints: np.ndarray
    targets: np.ndarray
    support: int = -1

    @classmethod
    def of(
        cls,
        parts: Sequence[tuple[str, Mesh]],
        viewpoints: np.ndarray,
        targets: np.ndarray,
        support: int = -1,
    ) -> "Scene":
        """One instance for each (class name, mesh), numbered in order."""
        kinds, meshes = zip(*parts, strict=True)
        instances = np.repeat(np.arange(len(parts), dtype=np.int32), [len(m) for m in meshes])
        classes = np.array([CLASSES.index(kind) for kind in kinds], np.int32)
        return cls(
            join(*meshes).astype(np.float32), instances, classes, viewpoints, targets, support
        )

    def capture(
        self,
        xyz: np.ndarray,
        faces: np.ndarray,
        pose: np.ndarray,
        intrinsics: np.ndarray | None = None,
    ) -> "Capture":
        """Label points that were measured on the triangles `faces`."""
        seen = np.isfinite(xyz[..., 2])
        instances = np.where(seen, self.instances[faces], -1)
        classes = np.where(seen, self.classes[instances], -1)
        return Capture(xyz.astype(np.float32), pose, classes, instances, self.support, intrinsics)


@dataclass(frozen=True, eq=False)
class Capture:
    """Points (N, 3) or (H, W, 3) in the sensor's frame, with their true labels.

    Where nothing returned, `xyz` is NaN and the labels are -1. `pose` is world from sensor, and
    `intrinsics` a camera's (fx, fy, cx, cy).
    """

    xyz: np.ndarray
    pose: np.ndarray
    classes: np.ndarray
    instances: np.ndarray
    support: int = -1
    intrinsics: np.ndarray | None = None

    @property
    def up(self) -> np.ndarray:
        """In the sensor's frame."""
        return self.pose[2, :3]

    @property
    def object_ids(self) -> np.ndarray:
        """What a segmenter should find: the instances, with -1 for structure and the support."""
        is_object = (self.classes >= len(STRUCTURE)) & (self.instances != self.support)
        return np.where(is_object, self.instances, -1)

    def upright(self) -> np.ndarray:
        """The points as (N, 3), turned so that z is up; the sensor stays at the origin."""
        return self.xyz.reshape(-1, 3) @ self.pose[:3, :3].T.astype(np.float32)

    def objects(self, min_points: int = 50) -> list[tuple[str, np.ndarray]]:
        """The class name and the upright points of each object, in order of instance."""
        points, ids, classes = self.upright(), self.object_ids.ravel(), self.classes.ravel()
        found = np.flatnonzero(np.bincount(ids + 1)[1:] >= max(min_points, 1))
        return [(CLASSES[classes[np.argmax(ids == i)]], points[ids == i]) for i in found]
