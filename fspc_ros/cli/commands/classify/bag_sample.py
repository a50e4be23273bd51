"""The points that the picture and the labelled cloud of a whole bag show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fspc_ros.geometry.transforms import transform
from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.snapshot import TrackedObject

_MAX_POINTS = 600_000


class BagSample:
    """An even, bounded sample of all the points of a bag, in its fixed frame."""

    def __init__(self, max_range: float) -> None:
        self._max_range = max_range
        self._random = np.random.default_rng(0)
        self._share = 1.0
        self._chunks: list[np.ndarray] = []  # x, y, z and the object's id
        self._size = 0
        self._frame = ""

    def add(self, scan: Scan, objects: Sequence[TrackedObject]) -> None:
        pose = np.eye(4) if scan.pose is None else scan.pose
        if self._frame in scan.other_poses:  # the map has moved on, as from `odom` to `map`
            link = pose @ np.linalg.inv(scan.other_poses[self._frame])
            for chunk in self._chunks:
                chunk[:, :3] = transform(link, chunk[:, :3])
        self._frame = scan.fixed_frame
        xyz = scan.xyz.reshape(-1, 3)
        ids = np.full(len(xyz), -1)
        for found in objects:
            ids[found.indices] = found.id
        rows = np.flatnonzero(self._random.random(len(xyz)) < self._share)
        eye = 0 if scan.viewpoint is None else scan.viewpoint
        ranges = np.linalg.norm(xyz[rows].astype(np.float64) - eye, axis=1)
        # A registered cloud has no range limit, and its objects may be anywhere.
        reach = ranges[ids[rows] >= 0].max(initial=self._max_range)
        rows = rows[(ranges > 0) & (ranges <= reach)]
        self._chunks.append(np.column_stack([transform(pose, xyz[rows]), ids[rows]]))
        self._size += len(rows)
        while self._size > _MAX_POINTS:
            kept = np.concatenate(self._chunks)[self._random.random(self._size) < 0.5]
            self._chunks, self._size, self._share = [kept], len(kept), self._share / 2

    def scene(self, objects: Sequence[TrackedObject]) -> tuple[np.ndarray, list[TrackedObject]]:
        """The points, and the objects with `indices` into them."""
        points = np.concatenate(self._chunks)
        ids = points[:, 3].copy()
        return points[:, :3], [replace(o, indices=np.flatnonzero(ids == o.id)) for o in objects]
