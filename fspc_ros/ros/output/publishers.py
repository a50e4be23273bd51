"""Publishes each frame's results. Nothing is built for a topic that nobody listens to."""

from collections.abc import Callable
from threading import Lock
from time import monotonic

from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from fspc_ros.io.cloud import Scan
from fspc_ros.mapping.snapshot import Snapshot
from fspc_ros.ros.input.locator import DYNAMIC_TF_QOS
from fspc_ros.ros.output.detections import detections, labelled_points
from fspc_ros.ros.output.object_frames import frame_prefix, object_frames
from fspc_ros.ros.runtime.worker import Worker
from fspc_ros.ros.rviz.markers import Sketch

_FRAMES_PERIOD = 0.1  # Seconds between updates of the objects' TF frames.


class Outputs:
    def __init__(self, node: Node, on_fault: Callable[[str], None]) -> None:
        self._markers = node.create_publisher(MarkerArray, "~/markers", 10)
        self._detections = node.create_publisher(Detection3DArray, "~/detections", 10)
        self._points = node.create_publisher(PointCloud2, "~/labelled_points", 2)
        self._tf = node.create_publisher(TFMessage, "/tf", DYNAMIC_TF_QOS)
        self._frame_prefix = frame_prefix(node)
        self._frames_due = 0.0
        self._sketch, self._audience = Sketch(), 0
        self._drawing = Lock()
        # A whole cloud takes half as long to pack as to recognise, which frames must not wait for.
        self._painter: Worker[tuple[Snapshot, Scan, Header]] = Worker(
            lambda frame: self._points.publish(labelled_points(*frame)), on_fault
        )

    def close(self) -> None:
        self._painter.close()

    def publish(self, view: Snapshot, scan: Scan, stamp: Time) -> None:
        with self._drawing:
            if self._count_audience():
                header = Header(stamp=stamp, frame_id=view.frame_id)
                self._markers.publish(self._sketch.update(view, header))
        header = Header(stamp=stamp, frame_id=scan.frame_id)
        if self._detections.get_subscription_count():
            self._detections.publish(detections(view, scan, header))
        if self._points.get_subscription_count():
            self._painter.submit((view, scan, header))

    def publish_frames(self, view: Snapshot, stamp: Time) -> None:
        if monotonic() >= self._frames_due:
            self._frames_due = monotonic() + _FRAMES_PERIOD
            header = Header(stamp=stamp, frame_id=view.frame_id)
            self._tf.publish(object_frames(view, header, self._frame_prefix))

    def redraw(self, view: Snapshot) -> None:
        """Show what has changed while no clouds come: a lesson, a loaded map, a new subscriber."""
        with self._drawing:
            if self._count_audience() and not self._sketch.is_current(view):
                # Stamp zero asks for the latest transform; the cloud's may have left RViz's buffer.
                self._markers.publish(self._sketch.update(view, Header(frame_id=view.frame_id)))

    def _count_audience(self) -> int:
        before, self._audience = self._audience, self._markers.get_subscription_count()
        if self._audience != before:
            self._sketch.start_over()
        return self._audience
