"""The life of a node's process: start, spin, and end with a message in place of a traceback."""

import gc
import os
import signal
import sys
import threading
import traceback
from pkgutil import resolve_name
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NoReturn

from fspc_ros.errors import FspcError

if TYPE_CHECKING:
    from rclpy.node import Node

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(node_class: str) -> NoReturn:
    """Run the node "module:Class" until a signal or `rclpy.try_shutdown()`.

    The death of any thread ends the process with status 1. A node may have `close()`, and `lanes`:
    callback groups that each get a thread of their own.
    """
    exit_codes: SimpleQueue[int] = SimpleQueue()  # Its put() is safe inside a signal handler.
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: exit_codes.put(0))
    threading.excepthook = lambda death: exit_codes.put(_report(death.exc_value))
    try:
        gc.disable()  # Importing torch would set off one fruitless collection after another.
        node = _start(node_class)
        gc.freeze()
        gc.enable()
        code = _serve(node, exit_codes)
    except Exception as error:
        code = _report(error)
    sys.stdout.flush()
    # A worker may be inside Numba or torch, which abort if the interpreter is torn down under them.
    os._exit(code)


def _start(node_class: str) -> "Node":
    # Imported here, so that a missing package is reported like any other fault.
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from fspc_ros.ros.arguments import mend
    from fspc_ros.ros.dds import use_large_buffers

    use_large_buffers()
    with TemporaryDirectory() as folder:
        arguments = mend(sys.argv, folder)
        try:
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise FspcError(f"ROS could not start: {error}") from None
    return resolve_name(node_class)()


def _serve(node: "Node", exit_codes: SimpleQueue[int]) -> int:
    from fspc_ros.ros.lanes import Lane

    groups = [node.default_callback_group, *getattr(node, "lanes", ())]
    lanes = [Lane(node, group, on_end=lambda: exit_codes.put(0)) for group in groups]
    code = exit_codes.get()
    for lane in lanes:
        lane.close()
    if hasattr(node, "close"):
        node.close()
    node.destroy_node()
    node.context.try_shutdown()
    return code


def _report(error: BaseException | None) -> int:
    if isinstance(error, FspcError):
        message = str(error)
    elif isinstance(error, ImportError):
        message = (
            f"{error}. The interpreter is {sys.executable}: activate the environment that holds "
            "the Python dependencies, and source ROS, before you launch."
        )
    else:
        message = "stopping after a fault:\n" + "".join(traceback.format_exception(error))
    print(f"[FATAL] {message}", file=sys.stderr, flush=True)
    return 1
