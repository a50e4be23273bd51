"""The CameraInfo of the node's depth images, from wherever the graph has it."""

from collections.abc import Callable
from time import monotonic
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo

from fspc_ros.errors import InputError
from fspc_ros.io.messages.camera_info import camera_info_topic, choose_camera_info, fits
from fspc_ros.io.messages.depth import shape_of
from fspc_ros.io.messages.headers import frame_of
from fspc_ros.ros.input.subscription import MatchedSubscription
from fspc_ros.ros.runtime.notices import Notices

_PATIENCE_SECONDS = 2.0  # For a topic that has a publisher, before it is taken to be silent.


class Calibration:
    """Call it only from `lane`. It listens to other cameras only while it has no answer."""

    def __init__(
        self, node: Node, lane: CallbackGroup, notices: Notices, on_info: Callable[[], None]
    ) -> None:
        self._node, self._lane, self._notices, self._on_info = node, lane, notices, on_info
        self._image_topic = self._named = self._expected = self._chosen = ""
        self._subscriptions: dict[str, MatchedSubscription] = {}
        self._infos: dict[str, CameraInfo] = {}
        self._searching_since: float | None = None

    def follow(self, image_topic: str, named: str) -> None:
        """Start over for another input, or for none. `named` is the user's camera_info_topic."""
        if (image_topic, named) == (self._image_topic, self._named):
            return
        self._image_topic, self._named, self._chosen = image_topic, named, ""
        self._infos, self._searching_since = {}, None
        expected = image_topic and (named or camera_info_topic(image_topic))
        self._expected = expected and self._node.resolve_topic_name(expected)
        self._listen_to(set())  # A latched message comes only to a new subscription.
        self._listen_to({self._expected})

    def of(self, image: Any) -> CameraInfo:
        """Raises `InputError` while there is none."""
        if not self._chosen:
            self._chosen = self._choose(image)
            self._listen_to({self._chosen, self._expected})
            if self._chosen != self._expected:
                self._notices.info(f"Taking the CameraInfo on {self._chosen}, the one that fits")
        return self._infos[self._chosen]

    def _choose(self, image: Any) -> str:
        expected = self._infos.get(self._expected)
        if expected and (self._named or fits(expected, frame_of(image), shape_of(image))):
            return self._expected
        if not self._named and self._has_heard_the_graph():
            try:
                terms = self._image_topic, frame_of(image), shape_of(image)
                if chosen := choose_camera_info(self._infos, *terms):
                    return chosen
            except InputError as error:
                raise InputError(f"{error}. Set camera_info_topic") from None
        others = ", ".join(sorted(self._infos.keys() - {self._expected}))
        raise InputError(
            f"depth images need a CameraInfo, and none has come on {self._expected}. "
            f"Set camera_info_topic if it is elsewhere{f' (there is {others})' if others else ''}"
        )

    def _has_heard_the_graph(self) -> bool:
        self._searching_since = self._searching_since or monotonic()
        is_coming = self._expected not in self._infos and self._node.count_publishers(
            self._expected
        )
        if is_coming and monotonic() < self._searching_since + _PATIENCE_SECONDS:
            return False
        published = {
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if "sensor_msgs/msg/CameraInfo" in kinds and self._node.count_publishers(name)
        }
        if not published <= self._subscriptions.keys():
            self._searching_since = monotonic()
        self._listen_to({self._expected, *published})
        is_late = monotonic() > self._searching_since + _PATIENCE_SECONDS
        return is_late or published <= self._infos.keys()

    def _listen_to(self, topics: set[str]) -> None:
        for topic in self._subscriptions.keys() - topics:
            self._subscriptions.pop(topic).close()
            self._infos.pop(topic, None)
        for topic in topics - self._subscriptions.keys() - {""}:
            self._subscriptions[topic] = MatchedSubscription(
                self._node, topic, [CameraInfo], self._listener(topic), group=self._lane
            )
            self._subscriptions[topic].match()

    def _listener(self, topic: str) -> Callable[[CameraInfo], None]:
        def listen(info: CameraInfo) -> None:
            if topic == self._expected and topic not in self._infos:
                self._chosen = ""  # It is late, but has the first claim.
            self._infos[topic] = info
            self._on_info()

        return listen
