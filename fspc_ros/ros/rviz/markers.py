"""The object map as RViz markers: a wire box and a caption for each object."""

from collections import deque
from itertools import product

import numpy as np
from geometry_msgs.msg import Point, Pose
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.geometry.boxes import BOX_EDGES, Box
from fspc_ros.mapping.snapshot import Snapshot, TrackedObject
from fspc_ros.ros.output.messages import color_of, with_poses

BOXES, LABELS = "boxes", "labels"
_CORNER_SIGNS = list(product((-0.5, 0.5), repeat=3))  # In the order of `Box.corners`.
_LINE_ENDS = BOX_EDGES.ravel().tolist()
_REMEMBERED_ALPHA = 0.4
# A slow RViz loses arrays, so everything is sent more than once: a deletion is repeated in this
# many arrays, and each array repeats this many of the objects that are out of sight.
_DELETE_REPEATS = 10
_HIDDEN_REPEATS = 10


class MarkerBuilder:
    """Builds arrays that hold what has changed, so that a large map costs a frame nothing."""

    def __init__(self) -> None:
        self._shown: dict[int, _ObjectMarkers] = {}
        self._deleted: deque[set[int]] = deque(maxlen=_DELETE_REPEATS)
        self._frame: str | None = None
        self._turn = 0

    def start_over(self) -> None:
        """Put every object in the next array, as a new subscriber needs."""
        self._frame = None

    def is_current(self, snapshot: Snapshot) -> bool:
        shown = {object_id: markers.state for object_id, markers in self._shown.items()}
        return self._frame == snapshot.frame_id and shown == {
            o.id: _state(o) for o in snapshot.objects
        }

    def update(self, snapshot: Snapshot, header: Header) -> MarkerArray:
        """Deletions first, and each (ns, id) once. The markers are reused by the next call."""
        markers = self._deletions(snapshot, header)
        for found, pose in with_poses(self._stale(snapshot)):
            if found.id not in self._shown:
                self._shown[found.id] = _ObjectMarkers(found.id)
            markers += self._shown[found.id].redraw(found, pose, header)
        return MarkerArray(markers=markers)

    def _deletions(self, snapshot: Snapshot, header: Header) -> list[Marker]:
        if snapshot.frame_id != self._frame:
            self._frame = snapshot.frame_id
            self._shown.clear()
            self._deleted.clear()
            return [Marker(header=header, action=Marker.DELETEALL)]
        present = {found.id for found in snapshot.objects}
        self._deleted.append(self._shown.keys() - present)
        for object_id in self._deleted[-1]:
            del self._shown[object_id]
        return [
            Marker(header=header, ns=namespace, id=object_id, action=Marker.DELETE)
            for object_id in set().union(*self._deleted) - present
            for namespace in (BOXES, LABELS)
        ]

    def _stale(self, snapshot: Snapshot) -> list[TrackedObject]:
        stale: list[TrackedObject] = []
        unchanged: list[TrackedObject] = []
        for found in snapshot.objects:
            markers = self._shown.get(found.id)
            same = not found.visible and markers and markers.state == _state(found)
            (unchanged if same else stale).append(found)
        self._turn = (
            self._turn + _HIDDEN_REPEATS if self._turn + _HIDDEN_REPEATS < len(unchanged) else 0
        )
        return stale + unchanged[self._turn : self._turn + _HIDDEN_REPEATS]


class _ObjectMarkers:
    """The two markers of an object. Changing a message is far quicker than making one."""

    def __init__(self, object_id: int) -> None:
        self.state: tuple[object, ...] = ()
        self._corners = [Point() for _ in _CORNER_SIGNS]
        ends = [self._corners[corner] for corner in _LINE_ENDS]
        self._box = Marker(ns=BOXES, id=object_id, type=Marker.LINE_LIST, points=ends)
        self._caption = Marker(ns=LABELS, id=object_id, type=Marker.TEXT_VIEW_FACING)

    def redraw(self, found: TrackedObject, pose: Pose, header: Header) -> list[Marker]:
        box, caption = self._box, self._caption
        state, before = _state(found), self.state
        self.state = state
        if state[:2] != before[:2]:
            alpha = 1.0 if found.visible else _REMEMBERED_ALPHA
            box.color = caption.color = color_of(found.label, alpha)
        box.header = caption.header = header
        box.pose = pose
        length, width, height = found.box.size.tolist()
        for corner, (x, y, z) in zip(self._corners, _CORNER_SIGNS, strict=True):
            corner.x, corner.y, corner.z = x * length, y * width, z * height
        box.scale.x = letter_height(found.box) / 8
        name = found.label if found.label == UNKNOWN else f"{found.label}\n{found.score:.0%}"
        write_above(caption, found.box, f"#{found.id}:{name}", lines=1.2)
        return [box, caption]


def letter_height(box: Box) -> float:
    """In metres: small on a mug, and larger on a sofa."""
    return min(max(max(box.size.tolist()) / 10, 0.02), 0.15)


def write_above(marker: Marker, box: Box, text: str, lines: float) -> None:
    """Centre a text marker so many letter heights above the top of a box."""
    height = letter_height(box)
    write(
        marker, box.center + box.rotation[:, 2] * (box.size[2] / 2 + lines * height), text, height
    )


def write(marker: Marker, position: np.ndarray, text: str, height: float) -> None:
    place = marker.pose.position
    place.x, place.y, place.z = position.tolist()
    # RViz before August 2024 ignores scale.x, and makes every space wide enough for 1 m letters.
    marker.text = text.replace(" ", "_")
    marker.scale.x, marker.scale.z = height / 3, height


def _state(found: TrackedObject) -> tuple[object, ...]:
    return found.label, found.visible, found.box.center.tobytes()
