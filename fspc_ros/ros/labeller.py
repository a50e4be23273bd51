"""The node `fspc_parse`: it gives every point of a map cloud a class and an instance."""

from time import monotonic

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import LabelInfo, VisionClass

from fspc_ros.compute import limit_threads
from fspc_ros.config.semantics import LabellerNodeSettings
from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.bank.file import BankError
from fspc_ros.fewshot.classifier import FewShotClassifier
from fspc_ros.fewshot.teacher import Teacher
from fspc_ros.io.messages.pointcloud2 import decode, decode_colors, pack_rgb
from fspc_ros.ros.input.subscription import MatchedSubscription
from fspc_ros.ros.output.messages import cloud_message
from fspc_ros.ros.runtime.executors import steady_timer
from fspc_ros.ros.runtime.parameters import Parameters
from fspc_ros.ros.runtime.worker import Worker
from fspc_ros.semantics.labeller import PointLabeller
from fspc_ros.viewer.scan_colors import paint

# A map may come only once, and RViz may open long after it.
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_REMINDER_SECONDS = 15.0  # Between warnings that no map has come.


class MapLabeller:
    """Labels the newest map in a worker thread. Those that came meanwhile are skipped."""

    executors = ()

    def __init__(self, node: Node) -> None:
        settings = Parameters(node, [LabellerNodeSettings])[LabellerNodeSettings]
        self._log = node.get_logger()
        self._source: PointLabeller | Teacher = (
            PointLabeller.load(settings.model, settings.device)
            if settings.model
            else Teacher(Bank(settings.bank), FewShotClassifier(device=settings.device))
        )
        self._labelled = node.create_publisher(PointCloud2, "~/labelled", _LATCHED)
        self._classes = node.create_publisher(LabelInfo, "~/classes", _LATCHED)
        self._worker = Worker(self._label, self._warn, lambda: limit_threads(settings.threads))
        self._maps = MatchedSubscription(node, settings.topic, [PointCloud2], self._receive)
        self._reminder = steady_timer(node, _REMINDER_SECONDS, self._explain_silence, None)
        self._log.info(f"Listening on {self._maps.resolved_topic}")

    def close(self) -> None:
        self._worker.close()

    def _receive(self, message: PointCloud2) -> None:
        self._reminder.cancel()
        self._worker.submit(message)

    def _label(self, message: PointCloud2) -> None:
        start, xyz = monotonic(), decode(message)
        parsed = self._labeller().parse(xyz, decode_colors(message))
        fields = {"rgb": pack_rgb(paint(parsed.labels, parsed.names)), **parsed.fields}
        classes = [
            VisionClass(class_id=number, class_name=name)
            for number, name in parsed.names.items()
            if number <= np.iinfo(np.uint16).max  # All that the message can hold.
        ]
        self._classes.publish(LabelInfo(header=message.header, class_map=classes))
        self._labelled.publish(cloud_message(message.header, xyz, **fields))
        self._log.info(f"Labelled {len(parsed.labels):,} points in {monotonic() - start:.1f} s")

    def _labeller(self) -> PointLabeller:
        """The model, or else whatever the bank has been taught by now."""
        if isinstance(self._source, PointLabeller):
            return self._source
        try:
            self._source.refresh()
        except BankError as error:
            self._log.warning(f"Serving what was taught so far: {error}")
        return PointLabeller.untrained(self._source.classifier)

    def _explain_silence(self) -> None:
        self._log.warning(f"No map yet. {self._maps.explain_silence()}")

    def _warn(self, fault: str) -> None:
        self._log.warning(f"Skipped a map: {fault}")
