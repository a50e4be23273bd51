"""Adds services to the node, and runs them in one thread. Every request gets an answer."""

import traceback
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from fspc_ros.errors import FspcError
from fspc_ros.ros.runtime.executors import GroupExecutor

# Takes the request and the response. It returns the `message`, or refuses with an `FspcError`.
Handler = Callable[[Any, Any], str]


class ServiceRegistry:
    def __init__(self, node: Node) -> None:
        self.executor = GroupExecutor(node)
        self._node, self.group = node, self.executor.group

    def add(self, name: str, kind: type, handler: Handler) -> None:
        """Offer `~/name`. The response's `success` and `message` are set here."""

        def answer(request: Any, response: Any) -> Any:
            response.success, response.message = self.attempt(lambda: handler(request, response))
            return response

        self._node.create_service(kind, f"~/{name}", answer, callback_group=self.group)

    def attempt(self, action: Callable[[], str]) -> tuple[bool, str]:
        try:
            return True, action()
        except FspcError as error:
            self._node.get_logger().warning(f"Refused: {error}")
            return False, str(error)
        except Exception as error:
            self._node.get_logger().error(traceback.format_exc())
            return False, f"internal fault, see the node's log: {error!r}"
