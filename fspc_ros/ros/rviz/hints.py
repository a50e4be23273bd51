"""Text in the RViz scene: the outcome of the last action, and the objects worth naming."""

import textwrap

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from fspc_ros.mapping.perception import Perception
from fspc_ros.ros.rviz.markers import write, write_above

_DONE = ColorRGBA(r=0.3, g=0.95, b=0.4, a=1.0)
_REFUSED = ColorRGBA(r=1.0, g=0.3, b=0.25, a=1.0)
_ASKING = ColorRGBA(r=1.0, g=0.8, b=0.1, a=1.0)
_OUTCOME_SECONDS = 5
_OUTCOME_COLUMNS = 40
_OUTCOME_HEIGHT = 0.06  # Metres.


class Hints:
    def __init__(self, node: Node, perception: Perception) -> None:
        self._perception = perception
        self._outcome = node.create_publisher(Marker, "~/outcome", 10)
        self._suggestions = node.create_publisher(MarkerArray, "~/suggestions", 10)

    def show_outcome(self, success: bool, text: str, frame: str, position: np.ndarray) -> None:
        marker = _text(frame, "outcome", 0, _DONE if success else _REFUSED)
        marker.lifetime = Duration(sec=_OUTCOME_SECONDS)
        position = np.nan_to_num(position, posinf=0, neginf=0)
        write(marker, position, textwrap.fill(text, _OUTCOME_COLUMNS), _OUTCOME_HEIGHT)
        self._outcome.publish(marker)

    def show_suggestions(self, count: int) -> None:
        if not self._suggestions.get_subscription_count():
            return
        frame = self._perception.view().frame_id
        markers = [Marker(header=Header(frame_id=frame), action=Marker.DELETEALL)]
        for rank, found in enumerate(self._perception.suggest(count), start=1):
            markers.append(_text(frame, "suggestions", found.id, _ASKING))
            write_above(markers[-1], found.box, f"name me? ({rank})", lines=3.0)
        self._suggestions.publish(MarkerArray(markers=markers))


def _text(frame: str, namespace: str, number: int, color: ColorRGBA) -> Marker:
    header = Header(frame_id=frame)
    return Marker(header=header, ns=namespace, id=number, type=Marker.TEXT_VIEW_FACING, color=color)
