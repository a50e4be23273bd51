"""The probe: a sensor, a TF source and a user in one node.

DDS connects each end of a topic separately, and at no set time. So no test may rely on a pause:
`speak` returns once its messages will arrive, and `connect` does the same for `hear`. Diagnostics
may describe an earlier moment: wait for the values you expect.
"""

import os
from contextlib import ExitStack
from itertools import count

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from fspc_ros.srv import AddExemplar, FindObjects, ListExemplars, RemoveExemplars
from geometry_msgs.msg import Point, PointStamped
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.parameter import Parameter, parameter_value_to_python
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from demo.client import Client, NodeProcess, diagnostic_values, transform_message
from fspc_ros.io.messages.headers import stamp_of
from fspc_ros.ros.output.messages import cloud_message, time_message

from . import stage

START_SECONDS = 500  # The first start on a machine compiles.
_GLOBAL_TOPICS = ("tf", "tf_static", "diagnostics", "clock")


class Probe(Client):
    def __init__(self, namespace, folder):
        super().__init__("probe", namespace)
        self.folder, self.frame, self.stamp = folder, "camera", 1000.0
        self.bank, self.topic = folder / "bank.db", "points"
        self._log = folder / "nodes.log"
        self._log_start = 0
        self._stack, self._test_stack = ExitStack(), ExitStack()
        self._tests = count(1)
        self.clouds = self.create_publisher(PointCloud2, self.topic, 5)
        self.tf = self.create_publisher(TFMessage, "tf", 100)
        self.detections = self.hear("fspc/detections", Detection3DArray)
        self.markers = self.hear("fspc/markers", MarkerArray)
        self._reports = self.hear("diagnostics", DiagnosticArray)
        self._stack.push(self._test_stack.pop_all())

    def close(self):
        with ExitStack() as last, self._stack, self._test_stack:
            last.callback(super().close)

    def launch(self, executable="classify", *ros_arguments, env=None, **parameters):
        """Start a node in the probe's namespace, and don't wait for it."""
        arguments = ["-r", f"__ns:={self.get_namespace()}", *ros_arguments]
        for topic in _GLOBAL_TOPICS:
            arguments += ["-r", f"/{topic}:={topic}"]
        with self._log.open("ab") as log:
            return self._stack.enter_context(
                NodeProcess(executable, parameters, arguments, log, env)
            )

    def start(self, executable="classify", *ros_arguments, **parameters):
        """Start a classify node, and wait until it listens."""
        self._log_start = self._log.stat().st_size if self._log.exists() else 0
        node = self.launch(executable, *ros_arguments, **{"bank": self.bank, **parameters})
        self.watched[:] = [node]
        self.wait_for(lambda: "Listening on" in self.log, "the node to start", START_SECONDS)
        self.wait_for(self.clouds.get_subscription_count, "the node to subscribe")
        self.connect()
        return node

    def connect(self):
        """Return once the node knows all of the probe's publishers and subscriptions.

        DDS announces them in order, so a new client is answered only after that.
        """
        client = self.create_client(GetParameters, "fspc/get_parameters")
        self.wait_for(client.service_is_ready, "the node's parameters")
        self.wait_for(client.call_async(GetParameters.Request()).done, "the node to connect")
        self.destroy_client(client)

    def begin_test(self):
        """A new topic, frame and time, so that nothing of an earlier test applies."""
        number = next(self._tests)
        self.frame, self.stamp = f"camera_{number}", 1000.0 * number
        self.topic = f"points_{number}"
        self.ask("fspc/pause", SetBool, data=False)
        assert self._set({"topic": self.topic}).successful
        self.clouds = self.speak(self.topic, PointCloud2, 5)
        self._log_start = self._log.stat().st_size
        if ids := [exemplar.id for exemplar in self.exemplars()]:
            self.ask("fspc/remove_exemplars", RemoveExemplars, exemplar_ids=ids)
        self.ask("fspc/clear_map", Trigger)

    def end_test(self):
        self._test_stack.close()

    @property
    def log(self):
        return self._log.read_bytes()[self._log_start :].decode()

    def wait_for_log(self, text):
        self.wait_for(lambda: text in self.log, f"{text!r} in the log")

    def hear(self, topic, kind, qos=100):
        """A list that gains each message, until the test ends."""
        messages = []
        subscription = self.create_subscription(kind, topic, lambda m: messages.append(m), qos)
        self._test_stack.callback(self.destroy_subscription, subscription)
        return messages

    def advertise(self, topic, kind, qos=10):
        """A publisher, until the test ends."""
        publisher = self.create_publisher(kind, topic, qos)
        self._test_stack.callback(self.destroy_publisher, publisher)
        return publisher

    def speak(self, topic, kind, qos=10):
        """A publisher that the node listens to."""
        publisher = self.advertise(topic, kind, qos)
        self.wait_for(publisher.get_subscription_count, f"a subscriber on {topic}")
        self.connect()
        return publisher

    def report(self, wanted=lambda values: True):
        """The next diagnostics that are `wanted`, as a dict."""
        start = len(self._reports)

        def found():
            for array in self._reports[start:]:
                status, values = array.status[0], diagnostic_values(array)
                if wanted(values := values | {"level": status.level, "message": status.message}):
                    return values
            return None

        return self.wait_for(found, "diagnostics")

    def header(self, stamp=None):
        self.stamp = self.stamp + 0.1 if stamp is None else stamp
        return Header(stamp=time_message(self.stamp), frame_id=self.frame)

    def cloud(self, xyz=None, stamp=None):
        return cloud_message(self.header(stamp), stage.capture().xyz if xyz is None else xyz)

    def send_pose(self, pose=stage.POSE, stamp=None, parent="map"):
        header = Header(stamp=time_message(stamp or self.stamp), frame_id=parent)
        self.tf.publish(TFMessage(transforms=[transform_message(header, self.frame, pose)]))

    def answer_to(self, message, publisher=None, pose=None):
        """Publish a message, and return the detections that carry its stamp."""
        publisher = publisher or self.clouds
        self.wait_for(publisher.get_subscription_count, "the node to subscribe")
        self.detections.clear()
        if pose is not None:
            self.send_pose(pose)
        publisher.publish(message)
        return self.detections_at(stamp_of(message))

    def detections_at(self, stamp):
        def found():
            return next((a for a in self.detections if abs(stamp_of(a) - stamp) < 1e-4), None)

        return self.wait_for(found, f"detections stamped {stamp}")

    def show(self, xyz=None, frames=1, pose=None):
        """Send frames one at a time, and return the last one's detections."""
        for _ in range(frames):
            array = self.answer_to(self.cloud(xyz), pose=pose)
        return array.detections

    def exemplars(self, label=""):
        return self.ask("fspc/list_exemplars", ListExemplars, label=label).exemplars

    def teach(self, label, **subject):
        return self.call("fspc/add_exemplar", AddExemplar, label=label, **subject)

    def find(self, label="", **request):
        return self.ask("fspc/find_objects", FindObjects, label=label, **request)

    def get(self, name):
        (value,) = self.call("fspc/get_parameters", GetParameters, names=[name]).values
        return parameter_value_to_python(value)

    def set(self, **values):
        """Change parameters until the test ends."""
        before = {name: self.get(name) for name in values}
        result = self._set(values)
        if result.successful:
            self._test_stack.callback(self._set, before)
        return result

    def _set(self, values):
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in values.items()]
        service = "fspc/set_parameters_atomically"
        return self.call(service, SetParametersAtomically, parameters=parameters).result


def with_path(folder):
    """An environment in which Python looks in `folder` first."""
    path = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
    return os.environ | {"PYTHONPATH": path}


def point_in(frame, xyz):
    x, y, z = map(float, xyz)
    return PointStamped(header=Header(frame_id=frame), point=Point(x=x, y=y, z=z))


def xyz_of(position):
    return np.array([position.x, position.y, position.z])


def at(detections, thing):
    """The detection of one of the stage's things."""
    gaps = [
        np.linalg.norm(xyz_of(d.bbox.center.position) - stage.in_camera(thing)) for d in detections
    ]
    assert min(gaps) < 0.2
    return detections[int(np.argmin(gaps))]


def label_at(detections, thing):
    return at(detections, thing).results[0].hypothesis.class_id
