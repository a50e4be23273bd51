"""The node `fspc`: it wires the sensor, `Perception`, the outputs and the services together."""

import gc
from collections import deque
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, Any

from rclpy.node import Node
from std_srvs.srv import SetBool

from fspc_ros.compute import limit_threads
from fspc_ros.config.classifier import ClassifierSettings
from fspc_ros.config.mapping import MappingSettings
from fspc_ros.config.node import OutputSettings, ProcessSettings, SensorSettings
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.classifier import FewShotClassifier
from fspc_ros.fewshot.teacher import Teacher
from fspc_ros.mapping.perception import Perception
from fspc_ros.ros.input.sensor import Arrival, Sensor
from fspc_ros.ros.output.health import Health
from fspc_ros.ros.output.publishers import Outputs
from fspc_ros.ros.runtime.lanes import steady_timer
from fspc_ros.ros.runtime.notices import Notices
from fspc_ros.ros.runtime.parameters import Parameters
from fspc_ros.ros.runtime.worker import Worker
from fspc_ros.ros.rviz.clicks import RvizTeaching
from fspc_ros.ros.services.map import MapServices
from fspc_ros.ros.services.requests import Requests
from fspc_ros.ros.services.teaching import Teaching

if TYPE_CHECKING:
    from fspc_ros.viewer.server import Viewer

LIVE_SETTINGS = (SensorSettings, SegmentationSettings, MappingSettings, OutputSettings)
FIXED_SETTINGS = (ProcessSettings, ClassifierSettings)
_IDLE_SECONDS = 0.4
_BLIND_SECONDS = 2.0  # Without a frame, nothing is visible after this,
_BLIND_PERIODS = 3  # or after so many of a slow sensor's periods.


class Recogniser:
    """Clouds pass from the sensor's lane to a worker. Requests have a lane of their own."""

    def __init__(self, node: Node) -> None:
        self._node, self._notices = node, Notices(node)
        self._settings = Parameters(node, FIXED_SETTINGS, LIVE_SETTINGS)
        self._settings.on_change = self._reconfigure
        self._perception = self._make_perception()
        self._viewer: Viewer | None = self._start_viewer()
        self._warm = self._paused = False
        self._last_frame = 0.0
        self._periods: deque[float] = deque([0.0], maxlen=3)  # Between the latest frames.
        self._switching = Lock()  # Keeps the sensor in step with `_warm` and `_paused`.
        self._looking = Lock()  # Held for a frame, so that none ends after sight is lost.

        self._outputs = Outputs(node, self._on_fault)
        self._sensor = Sensor(
            node, self._settings[SensorSettings], self._notices, self._submit, self._start_over
        )
        self._health = Health(node, self._sensor, self._notices)
        requests = self._offer_services()
        self.lanes = (self._sensor.lane, requests.lane)
        steady_timer(node, 1.0, self._report, None)
        steady_timer(node, 0.25, self._redraw_if_idle, requests.lane)
        self._worker = Worker(self._process, self._on_fault, prepare=self._warm_up)

    def close(self) -> None:
        self._worker.close()
        self._outputs.close()
        if self._viewer:
            self._viewer.close()
        self._perception.teacher.classifier.close()

    def _process(self, arrival: Arrival) -> None:
        with self._looking:
            if not self._paused:
                self._recognise(arrival)

    def _recognise(self, arrival: Arrival) -> None:
        start = monotonic()
        scan, stamp = self._sensor.scan(arrival), arrival.message.header.stamp
        self._periods.append(start - self._last_frame if self._last_frame else 0.0)
        decoded = self._last_frame = monotonic()
        view = self._perception.process(scan)
        perceived = monotonic()
        self._outputs.publish(view, scan, stamp)
        if self._settings[OutputSettings].object_frames:
            self._outputs.publish_frames(view, stamp)
        end = self._last_frame = monotonic()
        seconds = {"wait": start - arrival.received, "decode": decoded - start, **view.seconds}
        seconds |= {"publish": end - perceived, "latency": end - arrival.received}
        self._health.record(view, seconds, self._settings[SegmentationSettings])

    def _make_perception(self) -> Perception:
        self._limit_threads()
        classifier = FewShotClassifier(**self._settings[ClassifierSettings].model_dump())
        teacher = Teacher(Bank(self._settings[ProcessSettings].bank), classifier)
        self._greet(teacher.bank)
        return Perception(
            teacher, self._settings[SegmentationSettings], self._settings[MappingSettings]
        )

    def _greet(self, bank: Bank) -> None:
        counts = bank.counts()
        if counts:
            text = f"holds {sum(counts.values())} exemplar(s) of {len(counts)} label(s)."
        else:
            text = (
                "is empty, so every object is unknown. Teach one by the id on its box:\n"
                f"  ros2 service call {self._node.get_fully_qualified_name()}/add_exemplar "
                'fspc_ros/srv/AddExemplar "{label: chair, object_id: 1}"'
            )
        self._notices.info(f"The bank {bank.path} {text}")

    def _start_viewer(self) -> "Viewer | None":
        process = self._settings[ProcessSettings]
        if not process.viewer:
            return None
        from fspc_ros.viewer.server import Viewer

        viewer = Viewer(self._perception, port=process.viewer_port)
        self._notices.info(f"The viewer is at {viewer.url}")
        return viewer

    def _offer_services(self) -> Requests:
        requests, tree = Requests(self._node), self._sensor.locator.tree
        teaching = Teaching(requests, self._perception, tree)
        MapServices(requests, self._perception, tree)
        RvizTeaching(self._node, self._settings, requests, self._perception, teaching)
        requests.serve("pause", SetBool, self._pause)
        self._node.create_guard_condition(self._limit_threads, requests.lane).trigger()
        return requests

    def _limit_threads(self) -> None:
        limit_threads(self._settings[ProcessSettings].threads)

    def _warm_up(self) -> None:
        self._notices.info("Warming up. The very first start compiles for a minute or so.")
        self._limit_threads()
        self._perception.warm_up()
        gc.freeze()  # Or a full collection would walk all of Numba's objects, and miss frames.
        with self._switching:
            self._warm = True
            self._sensor.switch(not self._paused)

    def _submit(self, arrival: Arrival) -> None:
        self._worker.submit(arrival)

    def _start_over(self, correction: str) -> None:
        self._notices.info(
            f"Corrected: {correction}. The map starts afresh; check_gravity turns this off."
        )
        self._perception.reset()

    def _on_fault(self, reason: str) -> None:
        self._notices.warn(f"Skipping a cloud: {reason}")

    def _pause(self, request: Any, _: Any) -> str:
        with self._switching:
            self._paused = request.data
            self._sensor.switch(self._warm and not self._paused)
        if self._paused:
            with self._looking:
                self._perception.lose_sight()
        return "paused" if self._paused else "running"

    def _reconfigure(self) -> None:
        self._sensor.configure(self._settings[SensorSettings])
        self._perception.configure(
            self._settings[SegmentationSettings], self._settings[MappingSettings]
        )

    def _redraw_if_idle(self) -> None:
        if monotonic() - self._last_frame > _IDLE_SECONDS:
            self._lose_sight_if_blind()
            self._outputs.redraw(self._perception.view())

    def _lose_sight_if_blind(self) -> None:
        if self._looking.locked() or not self._perception.view().visible:
            return
        with self._looking:
            patience = max(_BLIND_SECONDS, _BLIND_PERIODS * min(self._periods))
            if monotonic() - self._last_frame > patience:
                self._perception.lose_sight()

    def _report(self) -> None:
        if self._perception.bank_fault:
            self._notices.warn(f"Serving what was taught so far: {self._perception.bank_fault}")
        state = "paused" if self._paused else "running" if self._warm else "warming up"
        facts = {
            "dropped": self._worker.dropped,
            "skipped": self._sensor.skipped + self._worker.failed,
            "device": self._perception.teacher.classifier.encoder.device,
            "threads": self._settings[ProcessSettings].threads,
        }
        self._health.report(state, facts)
