import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import LabelInfo

from fspc_ros import PointLabeller
from fspc_ros.evaluation.points.simulated_rooms import simulated_rooms
from fspc_ros.io.messages.pointcloud2 import decode, pack_rgb
from fspc_ros.ros.output.messages import cloud_message

from .harness import START_SECONDS

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def names_in_answer(probe):
    """The class of each point, for a listener that comes after the answer."""
    probe.wait_for(lambda: "Labelled" in probe.log, "the map to be labelled", START_SECONDS)
    clouds = probe.hear("fspc_parse/labelled", PointCloud2, LATCHED)
    classes = probe.hear("fspc_parse/classes", LabelInfo, LATCHED)
    probe.wait_for(lambda: clouds and classes, "the labelled map")
    offset = next(field.offset for field in clouds[0].fields if field.name == "label")
    labels = np.ndarray(clouds[0].width, "<i4", clouds[0].data, offset, clouds[0].point_step)
    names = {each.class_id: each.class_name for each in classes[0].class_map}
    return clouds[0], np.array([names[label] for label in labels])


def test_a_map_that_was_published_once_is_labelled_without_training(probe):
    (room,) = simulated_rooms(1, points=10_000).rooms
    message = probe.cloud(room.xyz)
    probe.create_publisher(PointCloud2, "cloud_map", LATCHED).publish(message)
    probe.launch("parse", bank=probe.bank)
    answer, names = names_in_answer(probe)
    assert answer.header == message.header
    np.testing.assert_array_equal(decode(answer), room.xyz)
    assert (names[room.labels == 0] == "floor").mean() > 0.8


def test_a_model_sees_the_map_s_colours_and_a_broken_map_is_skipped(probe):
    xyz = np.random.default_rng(0).random((2000, 3)) * [3, 3, 0]
    labels = (xyz[:, 0] > 1.5).astype(int)
    colors = np.uint8([(250, 0, 0), (0, 0, 250)])
    PointLabeller("forest", trees=10).fit([xyz], [labels], [colors[labels]]).save(
        probe.folder / "m"
    )
    maps, broken = probe.create_publisher(PointCloud2, "map", LATCHED), probe.cloud(xyz)
    broken.fields = broken.fields[:2]
    maps.publish(broken)
    probe.launch("parse", model=probe.folder / "m", topic="map")
    probe.wait_for(lambda: "no field z" in probe.log, "the warning", START_SECONDS)
    maps.publish(cloud_message(probe.header(), xyz, rgb=pack_rgb(colors[1 - labels])))
    assert (names_in_answer(probe)[1].astype(int) == 1 - labels).mean() > 0.9
