"""Starting the nodes and calling them from a script: for the demo, benchmarks and tests."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from time import monotonic, sleep
from typing import IO, Any, TypeVar

import numpy as np
import rclpy
from ament_index_python.packages import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from std_msgs.msg import Header

from fspc_ros.errors import FspcError
from fspc_ros.geometry.transforms import quaternion_of
from fspc_ros.ros.runtime.arguments import parameter_arguments
from fspc_ros.ros.runtime.executors import GroupExecutor

Result = TypeVar("Result")


def loopback_environment(domain: int) -> dict[str, str]:
    """Variables that keep DDS on this machine, and apart from any robot."""
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        # Humble knows only this one, and later releases warn of it.
        "ROS_LOCALHOST_ONLY": "1" if os.environ.get("ROS_DISTRO") == "humble" else "",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "ROS_DOMAIN_ID": str(domain),
    }


def transform_message(header: Header, child: str, pose: np.ndarray) -> TransformStamped:
    """`pose` (4, 4) takes points from `child` to the header's frame."""
    stamped = TransformStamped(header=header, child_frame_id=child)
    shift, turn = stamped.transform.translation, stamped.transform.rotation
    shift.x, shift.y, shift.z = pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = quaternion_of(pose[:3, :3]).tolist()
    return stamped


def diagnostic_values(report: DiagnosticArray) -> dict[str, str]:
    """The keys and values of a node's message on /diagnostics."""
    return {pair.key: pair.value for pair in report.status[0].values}


class NodeProcess(subprocess.Popen[bytes]):
    """One of the package's executables. Leaving a `with` block stops it as Ctrl-C would."""

    def __init__(
        self,
        executable: str | Path,
        parameters: dict[str, Any],
        ros_arguments: Sequence[str] = (),
        log: IO[bytes] | None = None,
        env: dict[str, str] | None = None,
    ) -> None:
        script = Path(get_package_prefix("fspc_ros"), "lib", "fspc_ros", executable)
        command = [sys.executable, str(script), "--ros-args", *ros_arguments]
        command += parameter_arguments(parameters)
        super().__init__(command, stdout=log, stderr=log, env=env)

    def __exit__(self, *_: object) -> None:
        self.send_signal(signal.SIGINT)
        try:
            self.wait(timeout=20)
        finally:
            self.kill()


class Client(Node):
    """A node with a context and a thread of its own, whose methods block. `close` it."""

    def __init__(self, name: str, namespace: str = "") -> None:
        context = rclpy.Context()
        context.init(args=[])
        super().__init__(name, namespace=namespace, context=context, start_parameter_services=False)
        self.watched: list[subprocess.Popen[bytes]] = []
        """Waiting ends at once if one of these fails."""
        self._clients_by_name: dict[str, Any] = {}
        self._spinner = GroupExecutor(self, self.default_callback_group)
        self._spinner.start()

    def close(self) -> None:
        self._spinner.close()
        self.destroy_node()
        self.context.try_shutdown()

    def wait_for(
        self, condition: Callable[[], Result | None], what: str, seconds: float = 60
    ) -> Result:
        """The first true value of `condition`."""
        deadline = monotonic() + seconds
        while not (result := condition()):
            if any(process.poll() for process in self.watched):
                raise FspcError(f"a node stopped while waiting for {what}: see its log")
            if monotonic() > deadline:
                raise FspcError(f"waited {seconds:.0f} s in vain for {what}")
            sleep(0.01)
        return result

    def call(self, service: str, kind: Any, **request: Any) -> Any:
        if service not in self._clients_by_name:
            self._clients_by_name[service] = self.create_client(kind, service)
        client = self._clients_by_name[service]
        self.wait_for(client.service_is_ready, f"the service {service}")
        future = client.call_async(kind.Request(**request))
        return self.wait_for(future.result, f"an answer from {service}")

    def ask(self, service: str, kind: Any, **request: Any) -> Any:
        """`call` for a service that reports success: a refusal raises."""
        response = self.call(service, kind, **request)
        if not response.success:
            raise FspcError(f"{service}: {response.message}")
        return response
