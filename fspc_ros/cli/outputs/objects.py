"""The files that `fspc classify` writes: pictures, labelled clouds and maps."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fspc_ros.cli.outputs.paths import check_replaceable
from fspc_ros.errors import InputError
from fspc_ros.geometry.transforms import transform
from fspc_ros.io.cloud import Cloud, Scan
from fspc_ros.io.files import WRITABLE, check_suffix, read_cloud, write_labelled, writing
from fspc_ros.io.sources import is_bag
from fspc_ros.mapping.snapshot import TrackedObject
from fspc_ros.viewer.colors import label_color

if TYPE_CHECKING:
    from fspc_ros.mapping.perception import Perception

_STRUCTURE_GREY = 200
_TRAIL_POINTS = 600_000


@dataclass(frozen=True)
class Exports:
    """Where to write, as `output_path` takes it."""

    picture: Path | None = None
    labelled: Path | None = None
    map: Path | None = None
    root: Path | None = None
    force: bool = False

    @property
    def shows_points(self) -> bool:
        return bool(self.picture or self.labelled)

    def check(self, sources: Sequence[Path], bank: Path | None = None) -> None:
        """Refuse now what would otherwise fail, or do harm, after all the work."""
        if self.picture:
            from fspc_ros.viewer.picture import PICTURE_SUFFIXES

            check_suffix(self.picture, PICTURE_SUFFIXES)
        if self.labelled:
            check_suffix(self.labelled, WRITABLE)
        if self.map and all(source.is_file() and not is_bag(source) for source in sources):
            raise InputError("--map needs a bag: a cloud file's objects are in --json")
        check_not_inputs((self.picture, self.labelled, self.map), sources, self.root, bank)
        # A map's own writer spares every file but an earlier map.
        check_replaceable(
            output_paths((self.picture, self.labelled), sources, self.root), self.force
        )

    def write(
        self,
        source: Path,
        xyz: np.ndarray,
        objects: Sequence[TrackedObject],
        up: np.ndarray,
        show_labels: bool = True,
    ) -> None:
        if self.picture:
            from fspc_ros.viewer.picture import save_picture

            path = output_path(self.picture, source, self.root)
            save_picture(path, xyz, objects, up, show_ids=True, show_labels=show_labels)
        if self.labelled:
            _write_labelled(output_path(self.labelled, source, self.root), source, xyz, objects)

    def write_map(self, source: Path, perception: "Perception") -> None:
        if self.map:
            path = output_path(self.map, source, self.root)
            save = perception.export if path.suffix.lower() == ".json" else perception.save
            with writing(path) if self.force else nullcontext(path) as target:
                save(target)


def common_root(sources: Sequence[Path]) -> Path | None:
    """The folder that holds all of several absolute paths; None for a single one."""
    return Path(os.path.commonpath([s.parent for s in sources])) if len(sources) > 1 else None


def output_path(template: Path, source: Path, root: Path | None) -> Path:
    """With several inputs under `root`, `out.png` becomes a folder `out/` with a .png for each."""
    if root is None:
        return template
    return template.with_suffix("") / f"{source.relative_to(root)}{template.suffix}"


def output_paths(
    templates: Iterable[Path | None], sources: Sequence[Path], root: Path | None
) -> list[Path]:
    """Each output, and the templates too: `-o scans/*.ply` takes the first scan for one."""
    return [
        path
        for template in filter(None, templates)
        for path in (template, *(output_path(template, source, root) for source in sources))
    ]


def check_not_inputs(
    templates: Iterable[Path | None], sources: Sequence[Path], root: Path | None, *more: Path | None
) -> None:
    """Refuse outputs that would replace a source, or one of `more` inputs."""
    inputs = {path.resolve() for path in (*sources, *more) if path}
    for path in output_paths(templates, sources, root):
        if path.resolve() in inputs:
            raise InputError(f"{path} is an input, and will not be written over")


def _write_labelled(
    path: Path, source: Path, xyz: np.ndarray, objects: Sequence[TrackedObject]
) -> None:
    """The finite points, objects in their label's colour. A file's own values are kept."""
    cloud = None if is_bag(source) else read_cloud(source)
    if cloud is None or cloud.faces is not None:
        cloud = Cloud(xyz.reshape(-1, 3))
    ids = np.full(len(cloud.xyz), -1, np.int32)
    grey = np.full((len(ids), 3), _STRUCTURE_GREY, np.uint8)
    colors = grey if cloud.colors is None else cloud.colors.copy()
    for found in objects:
        ids[found.indices], colors[found.indices] = found.id, label_color(found.label)
    finite = np.isfinite(cloud.xyz).all(axis=1)
    fields = {name: values[finite] for name, values in (cloud.fields | {"object_id": ids}).items()}
    write_labelled(path, Cloud(cloud.xyz[finite], colors[finite], fields), like=source)


class Trail:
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
        while self._size > _TRAIL_POINTS:
            kept = np.concatenate(self._chunks)[self._random.random(self._size) < 0.5]
            self._chunks, self._size, self._share = [kept], len(kept), self._share / 2

    def scene(self, objects: Sequence[TrackedObject]) -> tuple[np.ndarray, list[TrackedObject]]:
        """The points, and the objects with `indices` into them."""
        points = np.concatenate(self._chunks)
        ids = points[:, 3].copy()
        return points[:, :3], [replace(o, indices=np.flatnonzero(ids == o.id)) for o in objects]
