"""A subscription that takes its QoS and message type from whoever publishes."""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from fspc_ros.ros.runtime.executors import steady_timer

_POLL_SECONDS = 0.25
# Only a buffer for bursts: callbacks return at once, and the worker keeps the newest cloud.
_DEPTH = 5


class MatchedSubscription:
    """Reliable where every publisher offers that, since a large cloud seldom survives best effort.

    `types` are those that `callback` can take, the likeliest first. `reliability` is auto,
    reliable or best_effort. Both it and `topic` may be changed; an empty topic means none.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        types: Sequence[type],
        callback: Callable[[Any], None],
        reliability: str = "auto",
        group: CallbackGroup | None = None,
    ) -> None:
        self.topic, self.reliability = topic, reliability
        self._node, self._callback, self._group = node, callback, group
        self._types = {_type_name(kind): kind for kind in types}
        self._subscription: Subscription | None = None
        self._spec: tuple[type, str, QoSProfile] | None = None
        # Polled in the subscription's own group, so that it is never replaced while in use.
        self._timer = steady_timer(node, _POLL_SECONDS, self.match, group)

    @property
    def resolved_topic(self) -> str:
        return self._node.resolve_topic_name(self.topic)

    def match(self) -> None:
        """Subscribe anew if the publishers have changed. Call this only from the group's thread."""
        spec = self._wanted_spec(self.topic)
        if spec == self._spec:
            return
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._spec = None, spec
        if spec is None:
            return
        try:
            self._subscription = subscribe(self._node, *spec, self._callback, self._group)
        except RuntimeError as error:  # As when this node uses the topic with another type.
            self._node.get_logger().error(f"Cannot subscribe to {self.topic}: {error}")

    def close(self) -> None:
        """Call this only from the group's thread."""
        self.topic = ""
        self.match()
        self._node.destroy_timer(self._timer)

    def explain_silence(self) -> str:
        """Who publishes the topic and how, and what to try. Any thread may call."""
        if not (topic := self.topic):
            return "the node is not listening"
        publishers = self._node.get_publishers_info_by_topic(topic)
        text = f"{self._node.resolve_topic_name(topic)} has {len(publishers)} publisher(s)"
        if not publishers:
            own = self._node.resolve_topic_name("~") + "/"
            others = [
                name
                for name, kinds in self._node.get_topic_names_and_types()
                if kinds[0] in self._types
                and self._node.count_publishers(name)
                and not name.startswith(own)
            ]
            if others:
                return f"{text}. Did you mean one of these? {', '.join(others)}"
            return f"{text}. Is the driver running, with the same ROS_DOMAIN_ID?"
        offers = ", ".join(
            f"{each.node_name} ({each.topic_type}, {each.qos_profile.reliability.name.lower()}, "
            f"{each.qos_profile.durability.name.lower()})"
            for each in publishers
        )
        if not any(each.topic_type in self._types for each in publishers):
            return f"{text}: {offers}. The type must be one of {', '.join(self._types)}."
        if self.reliability == "reliable" and not _all_reliable(publishers):
            return f"{text}: {offers}. reliability is forced to reliable: set it to auto."
        return f"{text}: {offers}. If it is sending, large messages may be getting lost in DDS."

    def _wanted_spec(self, topic: str) -> tuple[type, str, QoSProfile] | None:
        if not topic:
            return None
        found = self._node.get_publishers_info_by_topic(topic)
        usable = [each for each in found if each.topic_type in self._types]
        reliable = self.reliability == "reliable" or (
            self.reliability == "auto" and _all_reliable(usable)
        )
        latched = bool(usable) and all(
            each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in usable
        )
        qos = QoSProfile(
            depth=_DEPTH,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        offered = {each.topic_type for each in usable} or self._types
        return next(kind for name, kind in self._types.items() if name in offered), topic, qos


def subscribe(
    node: Node,
    kind: type,
    topic: str,
    qos: QoSProfile,
    callback: Callable[[Any], None],
    group: CallbackGroup | None,
) -> Subscription:
    """Without rclpy's QoS event handlers, which slow each wait and warn of passing mismatches."""
    quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
    return node.create_subscription(
        kind, topic, callback, qos, callback_group=group, event_callbacks=quiet
    )


def _all_reliable(publishers: list[Any]) -> bool:
    return all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in publishers)


def _type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
