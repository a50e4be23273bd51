"""Teaching from RViz with its stock tools: Publish Point, and a menu on each object."""

from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import String

from fspc_ros.config.node import OutputSettings
from fspc_ros.errors import InputError
from fspc_ros.fewshot.labels import Spellings, clean_label
from fspc_ros.io.messages.headers import frame_of
from fspc_ros.mapping.perception import Perception
from fspc_ros.ros.runtime.executors import steady_timer
from fspc_ros.ros.runtime.parameters import Parameters
from fspc_ros.ros.rviz.hints import Hints
from fspc_ros.ros.rviz.menus import MenuAction, Menus
from fspc_ros.ros.services.registry import ServiceRegistry
from fspc_ros.ros.services.teaching import TeachingServices, summary

# Every menu lists every label, so both counts are limited. Publish Point reaches the rest.
_MAX_MENUS = 100
_MAX_MENU_LABELS = 50
_MENU_PERIOD, _SUGGESTION_PERIOD = 0.5, 2.0  # Seconds between updates.


class RvizTeaching:
    def __init__(
        self,
        node: Node,
        parameters: Parameters,
        services: ServiceRegistry,
        perception: Perception,
        teaching: TeachingServices,
    ) -> None:
        self._node, self._parameters, self._services = node, parameters, services
        self._perception, self._teaching = perception, teaching
        self._hints = Hints(node, perception)
        self._menus = Menus(node, services.group, self._on_select)
        node.create_subscription(
            PointStamped, "clicked_point", self._on_click, 5, callback_group=services.group
        )
        node.create_subscription(String, "~/label", self._on_label, 5)  # In the default group.
        steady_timer(node, _MENU_PERIOD, self._show_menus, services.group)
        steady_timer(node, _SUGGESTION_PERIOD, self._show_suggestions, services.group)

    @property
    def _label(self) -> str:
        label = self._parameters[OutputSettings].label
        return label and clean_label(label)

    def _on_label(self, message: String) -> None:
        result = self._node.set_parameters_atomically([Parameter("label", value=message.data)])
        if not result.successful:
            self._node.get_logger().warning(f"Refused: {result.reason}")

    def _on_click(self, click: PointStamped) -> None:
        position = np.array([click.point.x, click.point.y, click.point.z])
        self._act(
            lambda: summary(self._teaching.teach_point(self._need_label(), click)),
            frame_of(click),
            position,
        )

    def _on_select(self, object_id: int, choice: MenuAction | str) -> None:
        def teach(label: str) -> str:
            return summary(self._perception.teach_object(label, object_id))

        teaching, snapshot = self._teaching, self._perception.view()
        actions: dict[MenuAction | str, Callable[[], str]] = {
            MenuAction.NAME_AS: lambda: teach(self._need_label()),
            MenuAction.CORRECT: lambda: summary(self._perception.confirm(object_id)),
            MenuAction.NOT_THAT: lambda: teaching.reject(object_id),
            MenuAction.FORGET: lambda: teaching.forget(object_id),
            MenuAction.UNDO: self._perception.undo,
            MenuAction.REDO: self._perception.redo,
        }
        action = actions.get(choice, lambda: teach(str(choice)))
        position = next((o.box.center for o in snapshot.objects if o.id == object_id), np.zeros(3))
        self._act(action, snapshot.frame_id, position)

    def _need_label(self) -> str:
        if not self._label:
            name = self._node.get_fully_qualified_name()
            raise InputError(f"no label is set. First run: ros2 param set {name} label chair")
        return self._label

    def _act(self, action: Callable[[], str], frame: str, position: np.ndarray) -> None:
        success, text = self._services.attempt(action)
        if success:
            self._node.get_logger().info(text)
        self._hints.show_outcome(success, text, frame, position)
        self._show_menus()

    def _show_menus(self) -> None:
        if self._menus.has_subscribers:
            known = [str(label) for label in self._perception.teacher.classifier.classes]
            current = self._label and Spellings(known).of(self._label)
            labels = list(dict.fromkeys(filter(None, [current, *known])))[:_MAX_MENU_LABELS]
            nearest = self._perception.find("")[:_MAX_MENUS]
            self._menus.show(
                nearest, self._perception.view().frame_id, labels, self._perception.history()
            )

    def _show_suggestions(self) -> None:
        self._hints.show_suggestions(self._parameters[OutputSettings].suggestions)
