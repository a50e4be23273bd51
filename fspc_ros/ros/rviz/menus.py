"""A right-click menu on each object, in the protocol of RViz's InteractiveMarkers display."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose
from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerControl,
    InteractiveMarkerFeedback,
    InteractiveMarkerPose,
    InteractiveMarkerUpdate,
    Marker,
    MenuEntry,
)
from visualization_msgs.srv import GetInteractiveMarkers

from fspc_ros.fewshot.bank.journal import History
from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.mapping.snapshot import TrackedObject
from fspc_ros.ros.output.messages import box_size, color_of, with_poses

_BODY_ALPHA = 0.12
_RESIZE_SHARE = 0.2  # Sending a marker anew closes its menu, so small changes of size wait.


class MenuAction(IntEnum):
    """Menu entry ids. The labels follow, and each keeps its id while the node runs."""

    NAME_AS = 1
    CORRECT = 2
    NOT_THAT = 3
    FORGET = 4
    UNDO = 5
    REDO = 6


class Menus:
    """`on_select` gets an object's id, and an `MenuAction` or a label. Use it from `group` only."""

    def __init__(
        self, node: Node, group: CallbackGroup, on_select: Callable[[int, MenuAction | str], None]
    ) -> None:
        self._on_select = on_select
        self._server_id = node.get_fully_qualified_name()
        self._sequence = 0
        self._markers: dict[str, InteractiveMarker] = {}
        self._built_for: dict[str, tuple[str, str, np.ndarray]] = {}  # Frame, label and size.
        self._labels: list[str] = []
        self._next = History([], [])  # One step each way, at most.
        self._label_ids: dict[str, int] = {}
        self._updates = node.create_publisher(InteractiveMarkerUpdate, "~/menus/update", 100)
        node.create_subscription(
            InteractiveMarkerFeedback,
            "~/menus/feedback",
            self._on_feedback,
            100,
            callback_group=group,
        )
        node.create_service(
            GetInteractiveMarkers,
            "~/menus/get_interactive_markers",
            self._get,
            callback_group=group,
        )

    @property
    def has_subscribers(self) -> bool:
        return self._updates.get_subscription_count() > 0

    def show(
        self, objects: list[TrackedObject], frame: str, labels: list[str], history: History
    ) -> None:
        """Send what differs from the last call."""
        steps = History(history.undo[:1], history.redo[:1])
        if (labels, steps) != (self._labels, self._next):
            self._labels, self._next, self._built_for = labels, steps, {}
        for label in labels:
            self._label_ids.setdefault(label, len(MenuAction) + 1 + len(self._label_ids))
        update = InteractiveMarkerUpdate(
            server_id=self._server_id, type=InteractiveMarkerUpdate.UPDATE
        )
        update.erases = sorted(self._markers.keys() - {str(found.id) for found in objects})
        for name in update.erases:
            del self._markers[name]
            self._built_for.pop(name, None)
        for found, pose in with_poses(objects):
            self._place(found, pose, frame, update)
        if update.markers or update.poses or update.erases:
            update.seq_num = self._sequence = self._sequence + 1
            self._updates.publish(update)

    def _place(
        self, found: TrackedObject, pose: Pose, frame: str, update: InteractiveMarkerUpdate
    ) -> None:
        name, size = str(found.id), found.box.size
        built = self._built_for.get(name)
        if (
            built is None
            or built[:2] != (frame, found.label)
            or np.abs(built[2] - size).max() > _RESIZE_SHARE * size.max()
        ):
            self._built_for[name] = frame, found.label, size
            self._markers[name] = self._marker(found, pose, frame)
            update.markers.append(self._markers[name])
        elif (marker := self._markers[name]).pose != pose:
            marker.pose = pose
            update.poses.append(InteractiveMarkerPose(header=marker.header, pose=pose, name=name))

    def _marker(self, found: TrackedObject, pose: Pose, frame: str) -> InteractiveMarker:
        body = Marker(
            type=Marker.CUBE, scale=box_size(found.box), color=color_of(found.label, _BODY_ALPHA)
        )
        control = InteractiveMarkerControl(
            interaction_mode=InteractiveMarkerControl.MENU, always_visible=True, markers=[body]
        )
        return InteractiveMarker(
            header=Header(frame_id=frame),  # Stamp zero: the marker follows its frame.
            pose=pose,
            name=str(found.id),
            scale=1.0,
            menu_entries=self._entries(found.label),
            controls=[control],
        )

    def _entries(self, label: str) -> list[MenuEntry]:
        titles = {
            MenuAction.NAME_AS: "Name as" if self._labels else "Name as (set the label first)"
        }
        if label != UNKNOWN:
            titles[MenuAction.CORRECT] = f"Correct: it is {_escaped(label)}"
            titles[MenuAction.NOT_THAT] = f"Not that: it is no {_escaped(label)}"
        titles[MenuAction.FORGET] = "Forget this"
        for entry, steps in (
            (MenuAction.UNDO, self._next.undo),
            (MenuAction.REDO, self._next.redo),
        ):
            if steps:
                titles[entry] = f"{entry.name.title()}: {_escaped(steps[0])}"
        return [MenuEntry(id=int(entry), title=title) for entry, title in titles.items()] + [
            MenuEntry(
                id=self._label_ids[known], parent_id=int(MenuAction.NAME_AS), title=_escaped(known)
            )
            for known in self._labels
        ]

    def _get(self, _: Any, response: Any) -> Any:
        response.sequence_number, response.markers = self._sequence, list(self._markers.values())
        return response

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        # One click also sends pose and mouse events.
        if feedback.event_type != InteractiveMarkerFeedback.MENU_SELECT:
            return
        choices: dict[int, MenuAction | str] = {
            number: label for label, number in self._label_ids.items()
        }
        choices |= {int(entry): entry for entry in MenuAction}
        if feedback.marker_name.isdecimal() and feedback.menu_entry_id in choices:
            self._on_select(int(feedback.marker_name), choices[feedback.menu_entry_id])


def _escaped(label: str) -> str:
    """Qt takes & for a shortcut, and RViz a leading [x] for a check box."""
    return " " * label.startswith("[") + label.replace("&", "&&")
