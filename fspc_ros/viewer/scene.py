"""The cloud, the boxes and their tags in the browser, and which object a click means."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
import viser

from fspc_ros.errors import InputError
from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.geometry.boxes import BOX_EDGES
from fspc_ros.geometry.transforms import transform, upright_rotation
from fspc_ros.mapping.perception import Perception
from fspc_ros.mapping.snapshot import Snapshot, TrackedObject
from fspc_ros.viewer.colors import label_color

_LIVE_POINTS = 70_000
_MAX_TAGS = 100
_MAX_SHAPES = 100  # objects whose fused points are drawn
_BACKGROUND = (208, 210, 214)
_SELECTED = (20, 20, 20)
_GRID = (225, 227, 230)
_HEADROOM = 0.3  # metres above the highest box, over which structure is hidden
_CLICK_ANGLE = 0.012  # radians
_SAME_UP_COSINE = np.cos(np.radians(4))  # a smaller change of "up" would only shake the picture


class BrowserScene:
    """Drawn with z up and near the origin, whatever the map's frame."""

    def __init__(self, server: viser.ViserServer, perception: Perception) -> None:
        self._server, self._perception = server, perception
        self._cloud = server.scene.add_point_cloud(
            "/cloud", np.zeros((0, 3)), _BACKGROUND, point_shape="circle", precision="float32"
        )
        no_edge = np.zeros((1, 2, 3))
        self._boxes = server.scene.add_line_segments(
            "/boxes", no_edge, no_edge, thickness=2, thickness_units="screen"
        )
        self._highlight = server.scene.add_line_segments(
            "/selected", no_edge, _SELECTED, thickness=4, thickness_units="screen", visible=False
        )
        self._floor = server.scene.add_grid(
            "/floor", cell_color=_GRID, section_color=_GRID, shadow_opacity=0, visible=False
        )
        # Reused, never removed: viser would keep a record of each removal until the next visit.
        self._tags: list[viser.LabelHandle] = []
        self._shown_from_map = np.eye(4)
        self._aimed_at: object = None
        self._objects: list[TrackedObject] = []
        self._points, self._owners = np.zeros((0, 3)), np.zeros(0, int)

    def draw(self, snapshot: Snapshot, selected: int | None) -> None:
        self._objects = snapshot.objects
        parts = [self._live_points(snapshot), *self._fused_points(snapshot)]
        points, owners = (np.concatenate(column) for column in zip(*parts, strict=True))
        # A file is a new scene; the clouds of a stream, which share a frame, are not.
        content = (
            snapshot.frame_id,
            snapshot.scan.name if snapshot.scan and not snapshot.frame_id else "",
        )
        is_new = len(points) > 0 and content != self._aimed_at
        if is_new:
            self._shown_from_map[:3, 3] = -upright_rotation(snapshot.up) @ points[0].round(-3)
        if is_new or self._shown_from_map[2, :3] @ snapshot.up < _SAME_UP_COSINE:
            self._shown_from_map[:3, :3] = upright_rotation(snapshot.up)
        points = transform(self._shown_from_map, points)
        corners = np.array([found.box.corners() for found in snapshot.objects]).reshape(-1, 8, 3)
        corners = transform(self._shown_from_map, corners)
        if len(corners):  # a ceiling would hide the room
            low = (owners >= 0) | (points[:, 2] < corners[..., 2].max() + _HEADROOM)
            points, owners = points[low], owners[low]
        self._points, self._owners = points, owners

        palette = np.array([*(label_color(found.label) for found in snapshot.objects), _BACKGROUND])
        with self._server.atomic():
            self._cloud.points = points.astype(np.float32)
            self._cloud.colors = _shaded(palette[owners], points[:, 2], owners)
            self._draw_boxes(corners, palette[:-1])
            self._draw_highlight(corners[[found.id == selected for found in snapshot.objects]])
            self._draw_tags(corners, selected)
        if is_new:
            self._aimed_at = content
            self._aim_camera(snapshot)

    def pick(self, origin: np.ndarray, direction: np.ndarray) -> int | None:
        """The id of the first object whose points, or else whose box, a click's ray meets."""
        owned = np.flatnonzero(self._owners >= 0)
        offsets = self._points[owned] - origin
        along = offsets @ direction
        aside = np.linalg.norm(offsets - along[:, None] * direction, axis=1)
        hits = np.flatnonzero(aside < _CLICK_ANGLE * along)
        if len(hits):
            return self._objects[self._owners[owned[hits[along[hits].argmin()]]]].id
        entries = {}
        for found in self._objects:
            box = found.box.transformed(self._shown_from_map)
            start, step = (origin - box.center) @ box.rotation, direction @ box.rotation + 1e-12
            near, far = np.sort([(-box.size / 2 - start) / step, (box.size / 2 - start) / step], 0)
            if 0 < near.max() <= far.min():
                entries[found.id] = near.max()
        return min(entries, key=entries.__getitem__, default=None)

    def _live_points(self, snapshot: Snapshot) -> tuple[np.ndarray, np.ndarray]:
        """Points in the map's frame, and each one's place in `snapshot.objects`, or -1."""
        if snapshot.scan is None:
            return np.zeros((0, 3)), np.zeros(0, int)
        xyz = snapshot.scan.xyz.reshape(-1, 3)
        owners = np.full(len(xyz), -1, np.int32)
        for place, found in enumerate(snapshot.objects):
            owners[found.indices] = place
        stride = math.ceil(len(xyz) / _LIVE_POINTS) | 1
        points, owners = xyz[::stride].astype(np.float64), owners[::stride]
        reach = np.abs(points) @ np.ones(3)
        usable = (reach > 0) & (reach < 1e8)
        pose = np.eye(4) if snapshot.scan.pose is None else snapshot.scan.pose
        return transform(pose, points[usable]), owners[usable]

    def _fused_points(self, snapshot: Snapshot) -> list[tuple[np.ndarray, np.ndarray]]:
        parts: list[tuple[np.ndarray, np.ndarray]] = []
        for place, found in sorted(enumerate(snapshot.objects), key=lambda each: -each[1].stamp):
            if (snapshot.anchored or not len(found.indices)) and len(parts) < _MAX_SHAPES:
                with suppress(InputError):  # it has gone since this snapshot
                    points = self._perception.shape(found.id)
                    parts.append((points, np.full(len(points), place)))
        return parts

    def _draw_boxes(self, corners: np.ndarray, colors: np.ndarray) -> None:
        self._boxes.visible = len(corners) > 0
        if len(corners):
            in_sight = np.array([found.visible for found in self._objects])
            colors = np.where(in_sight[:, None], 0.7 * colors, 0.8 * colors + 40).astype(np.uint8)
            self._boxes.points = corners[:, BOX_EDGES].reshape(-1, 2, 3).astype(np.float32)
            self._boxes.colors = np.repeat(colors, 2 * len(BOX_EDGES), axis=0).reshape(-1, 2, 3)

    def _draw_highlight(self, corners: np.ndarray) -> None:
        self._highlight.visible = len(corners) > 0
        if len(corners):
            self._highlight.points = corners[0, BOX_EDGES].astype(np.float32)

    def _draw_tags(self, corners: np.ndarray, selected: int | None) -> None:
        tagged = sorted(
            zip(self._objects, corners, strict=True),
            key=lambda each: (each[0].id != selected, not each[0].visible),
        )[:_MAX_TAGS]
        while len(self._tags) < len(tagged):
            name = f"/tags/{len(self._tags)}"
            self._tags.append(self._server.scene.add_label(name, "", anchor="bottom-center"))
        for handle, (found, box) in zip(self._tags, tagged, strict=False):
            named = found.label != UNKNOWN
            handle.text = f"{found.label} {found.score:.0%}" if named else f"#{found.id}"
            handle.position = (*box[:, :2].mean(axis=0), box[:, 2].max())
        for place, handle in enumerate(self._tags):
            handle.visible = place < len(tagged)

    def _aim_camera(self, snapshot: Snapshot) -> None:
        """Look over the sensor's shoulder at the whole scene."""
        low, high = np.percentile(self._points, [2, 98], axis=0)
        centre, span = (low + high) / 2, max(float(np.linalg.norm(high - low)), 0.1)
        eye = (
            np.zeros(3)
            if snapshot.scan is None or snapshot.scan.pose is None
            else snapshot.scan.pose[:3, 3]
        )
        x, y, _ = transform(self._shown_from_map, eye) - centre
        heading = np.arctan2(y, x)
        position = centre + 0.7 * span * np.array([np.cos(heading), np.sin(heading), 0.8])
        self._cloud.point_size = span / 330
        self._floor.position, self._floor.visible = (*centre[:2], low[2] - span / 100), True
        self._floor.width = self._floor.height = 2 * float(np.ceil(span))
        cameras: list[Any] = [client.camera for client in self._server.get_clients().values()]
        for camera in (self._server.initial_camera, *cameras):
            camera.position, camera.look_at = tuple(position), tuple(centre)


def _shaded(colors: np.ndarray, heights: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Lighter towards the top, which is the only depth cue, as viser does not light points."""
    owned = heights[owners >= 0]
    if not len(owned):
        return colors.astype(np.uint8)
    low, high = owned.min(), np.percentile(owned[::7], 90)
    rise = np.clip((heights - low) / (high - low + 1e-6), 0, 1)
    light = np.where(owners >= 0, 0.6 + 0.6 * rise, 1 + 0.1 * rise)
    return np.minimum(colors * light[:, None], 255).astype(np.uint8)
