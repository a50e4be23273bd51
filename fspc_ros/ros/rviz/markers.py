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
from fspc_ros.ros.output.messages import box_poses, color_of

BOXES, LABELS = "boxes", "labels"
_CORNER_SIGNS = list(product((-0.5, 0.5), repeat=3))  # In the order of `Box.corners`.
_LINE_ENDS = BOX_EDGES.ravel().tolist()
_REMEMBERED_ALPHA = 0.4
# A slow RViz loses arrays, so nothing is said only once: a deletion is repeated in this many
# arrays, and each array repeats this many of the objects that are out of sight.
_DELETE_REPEATS = 10
_REMINDERS = 10


class Sketch:
    """Builds arrays that hold what has changed, so that a large map costs a frame nothing."""

    def __init__(self) -> None:
        self._drawings: dict[int, _Drawing] = {}
        self._deleted: deque[set[int]] = deque(maxlen=_DELETE_REPEATS)
        self._frame: str | None = None
        self._turn = 0

    def start_over(self) -> None:
        """Make the next array a whole picture, as a new subscriber needs."""
        self._frame = None

    def is_current(self, view: Snapshot) -> bool:
        shown = {number: drawing.state for number, drawing in self._drawings.items()}
        return self._frame == view.frame_id and shown == {o.id: _state(o) for o in view.objects}

    def update(self, view: Snapshot, header: Header) -> MarkerArray:
        """Deletions first, and each (ns, id) once. The markers are reused by the next call."""
        markers = self._deletions(view, header)
        stale = self._stale(view)
        for found, pose in zip(stale, box_poses([found.box for found in stale]), strict=True):
            if found.id not in self._drawings:
                self._drawings[found.id] = _Drawing(found.id)
            markers += self._drawings[found.id].redraw(found, pose, header)
        return MarkerArray(markers=markers)

    def _deletions(self, view: Snapshot, header: Header) -> list[Marker]:
        if view.frame_id != self._frame:
            self._frame = view.frame_id
            self._drawings.clear()
            self._deleted.clear()
            return [Marker(header=header, action=Marker.DELETEALL)]
        present = {found.id for found in view.objects}
        self._deleted.append(self._drawings.keys() - present)
        for number in self._deleted[-1]:
            del self._drawings[number]
        return [
            Marker(header=header, ns=namespace, id=number, action=Marker.DELETE)
            for number in set().union(*self._deleted) - present
            for namespace in (BOXES, LABELS)
        ]

    def _stale(self, view: Snapshot) -> list[TrackedObject]:
        stale: list[TrackedObject] = []
        resting: list[TrackedObject] = []
        for found in view.objects:
            drawing = self._drawings.get(found.id)
            same = not found.visible and drawing and drawing.state == _state(found)
            (resting if same else stale).append(found)
        self._turn = self._turn + _REMINDERS if self._turn + _REMINDERS < len(resting) else 0
        return stale + resting[self._turn : self._turn + _REMINDERS]


class _Drawing:
    """The two markers of an object. Changing a message is far quicker than making one."""

    def __init__(self, number: int) -> None:
        self.state: tuple[object, ...] = ()
        self._corners = [Point() for _ in _CORNER_SIGNS]
        ends = [self._corners[corner] for corner in _LINE_ENDS]
        self._box = Marker(ns=BOXES, id=number, type=Marker.LINE_LIST, points=ends)
        self._caption = Marker(ns=LABELS, id=number, type=Marker.TEXT_VIEW_FACING)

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
