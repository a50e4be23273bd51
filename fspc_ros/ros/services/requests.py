"""Runs what users ask for, on a lane of its own. Every request gets an answer, and a reason."""

import traceback
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node

from fspc_ros.errors import FspcError


class Requests:
    """An action returns a sentence on what it did, or refuses with an `FspcError`."""

    def __init__(self, node: Node) -> None:
        self.lane = MutuallyExclusiveCallbackGroup()
        self._node = node

    def serve(self, name: str, kind: type, handler: Callable[[Any, Any], str]) -> None:
        """Offer `~/name`. The handler takes the request, and the response for other fields."""

        def answer(request: Any, response: Any) -> Any:
            response.success, response.message = self.attempt(lambda: handler(request, response))
            return response

        self._node.create_service(kind, f"~/{name}", answer, callback_group=self.lane)

    def attempt(self, action: Callable[[], str]) -> tuple[bool, str]:
        try:
            return True, action()
        except FspcError as error:
            self._node.get_logger().warning(f"Refused: {error}")
            return False, str(error)
        except Exception as error:
            self._node.get_logger().error(traceback.format_exc())
            return False, f"internal fault, see the node's log: {error!r}"
