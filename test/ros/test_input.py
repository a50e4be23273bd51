"""What drivers send: any QoS, large clouds, depth images, and messages that are empty or broken."""

import struct
from array import array
from copy import deepcopy
from io import BytesIO

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from PIL import Image as Picture
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, Imu, PointCloud2
from std_msgs.msg import String
from std_srvs.srv import SetBool

from fspc_ros.io.messages.pointcloud2 import decode
from fspc_ros.ros.output.messages import cloud_message

from . import stage
from .harness import START_SECONDS, at, point_in, xyz_of


def reliability_of_node(live, topic):
    subscriptions = live.get_subscriptions_info_by_topic(topic)
    return [each.qos_profile.reliability for each in subscriptions]


def test_one_best_effort_cloud_arrives(live):
    live.set(topic="best_effort")
    publisher = live.speak("best_effort", PointCloud2, qos_profile_sensor_data)
    thin = stage.capture().xyz[::2, ::2]
    assert live.answer_to(live.cloud(thin), publisher).detections


def test_a_reliable_publisher_is_read_reliably_unless_the_user_says_otherwise(live):
    assert reliability_of_node(live, live.topic) == [ReliabilityPolicy.RELIABLE]
    live.set(reliability="best_effort")
    live.wait_for(
        lambda: reliability_of_node(live, live.topic) == [ReliabilityPolicy.BEST_EFFORT], "new QoS"
    )


def test_results_are_published_reliably(live):
    for topic in ("markers", "detections", "labelled_points"):
        (publisher,) = live.get_publishers_info_by_topic(f"fspc/{topic}")
        assert publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE


def test_a_latched_cloud_from_before_the_node_listened_arrives(live):
    qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    live.advertise("latched", PointCloud2, qos).publish(live.cloud())
    live.set(topic="latched")
    assert len(live.detections_at(live.stamp).detections) == 3


def test_silence_is_explained_with_the_topic_its_publishers_and_their_qos(live):
    live.advertise("mismatch", PointCloud2, qos_profile_sensor_data)
    live.set(topic="mismatch", reliability="reliable")
    report = live.report(lambda values: "mismatch has 1" in values["message"])
    assert report["level"] == DiagnosticStatus.WARN
    assert f"{live.get_namespace()}/mismatch has 1 publisher(s)" in live.log
    assert "best_effort" in live.log
    assert "set it to auto" in live.log


def test_a_wrong_topic_is_answered_with_the_right_ones(live):
    live.set(topic="typo")
    live.wait_for_log("typo has 0 publisher(s). Did you mean")
    assert live.clouds.topic_name in live.log
    live.advertise("typo", String)
    live.wait_for_log("The type must be one of sensor_msgs/msg/PointCloud2")


def test_no_full_size_cloud_is_lost_and_gaps_are_survived(live):
    # Once a cloud is answered, the second report from now was made after it and so counts it.
    live.show()
    live.report()
    before = int(live.report()["received"])
    xyz = stage.capture(width=640).xyz
    for gap in (0.03, 0.03, 0.07) * 3:
        header = live.header(live.stamp + gap)
        message = cloud_message(header, xyz, intensity=np.zeros(xyz.shape[:2], np.float32))
        assert len(message.data) == 640 * 480 * 16
        assert len(live.answer_to(message).detections) == 3
    report = live.report(lambda values: int(values["received"]) >= before + 9)
    assert int(report["received"]) == before + 9


def test_diagnostics_time_each_stage(live):
    def timed_report():
        live.show()
        return report if "latency_ms" in (report := live.report()) else None

    report = live.wait_for(timed_report, "a report on a frame")
    assert {"received_hz", "processed_hz", "dropped", "skipped", "tf", "device"} <= report.keys()
    stages = ("decode", "segment", "describe", "classify", "map", "publish")
    assert all(0 <= float(report[f"{s}_ms"]) <= float(report["latency_max_ms"]) for s in stages)


@pytest.mark.parametrize("kind", ["no fields", "no points", "all NaN", "bare floor"])
def test_an_empty_cloud_gives_empty_detections_and_a_quiet_log(live, kind):
    assert live.show()
    message = {
        "no fields": lambda: PointCloud2(header=live.header()),
        "no points": lambda: live.cloud(np.empty((0, 3))),
        "all NaN": lambda: live.cloud(np.full((40, 30, 3), np.nan)),
        "bare floor": lambda: live.cloud(stage.capture(()).xyz),
    }[kind]()
    answer = live.answer_to(message)
    assert not answer.detections
    assert answer.header == message.header
    assert all("No clouds for" in line for line in live.log.splitlines() if "WARN" in line)


def test_a_broken_cloud_is_skipped_with_its_sizes_and_the_next_is_served(live):
    message = live.cloud()
    message.data = message.data[:1000]
    live.clouds.publish(message)
    live.wait_for_log("the cloud's data is 1000 bytes")
    assert len(live.show()) == 3


def test_a_cloud_in_millimetres_is_explained(live):
    def explained():
        live.show(stage.capture().xyz[::4, ::4] * 1000)
        return live.report() and "the unit is metres" in live.log

    live.wait_for(explained, "the reason for showing nothing", 150)  # It is said once a minute.


def depth_messages(live):
    capture = stage.capture()
    depth = np.nan_to_num(capture.xyz[..., 2] * 1000).astype("<u2")
    (height, width), (fx, fy, cx, cy) = depth.shape, capture.intrinsics.tolist()
    info = CameraInfo(height=height, width=width, k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0])
    raw = Image(header=live.header(), height=height, width=width, encoding="16UC1", step=2 * width)
    raw.data = array("B", depth.tobytes())
    png = BytesIO()
    Picture.fromarray(depth).save(png, "PNG")
    squeezed = CompressedImage(header=live.header(), format="16UC1; compressedDepth png")
    squeezed.data = array("B", struct.pack("<iff", 0, 0, 0) + png.getvalue())
    return info, {"depth/image_rect": raw, "depth/image_rect/compressedDepth": squeezed}


@pytest.mark.parametrize("topic", ["depth/image_rect", "depth/image_rect/compressedDepth"])
def test_a_depth_image_gives_the_objects_once_its_calibration_has_come(live, topic):
    info, images = depth_messages(live)
    image = images[topic]
    live.set(topic=topic)
    publisher = live.speak(topic, type(image))

    def calibration_is_missed():
        publisher.publish(image)
        return "none has come on" in live.report()["message"]

    live.wait_for(calibration_is_missed, "the warning")
    live.set(tf_timeout=5)
    live.speak("depth/camera_info", CameraInfo).publish(info)
    detections = live.answer_to(image, publisher).detections
    assert len({at(detections, thing).id for thing in stage.THINGS}) == 3


def answer_once_calibrated(live, image, infos):
    publisher = live.speak("depth/image_rect", Image)
    senders = [(live.advertise(topic, CameraInfo), info) for topic, info in infos.items()]
    live.connect()

    def answered():
        for sender, info in senders:
            sender.publish(info)
        image.header = live.header()
        publisher.publish(image)
        live.report()
        return [array for array in live.detections if array.header.frame_id == live.frame]

    return live.wait_for(answered, "detections")[-1].detections


def test_the_only_camera_info_that_fits_is_found_and_mended(live):
    info, images = depth_messages(live)
    other = deepcopy(info)
    other.header.frame_id, other.k[0] = "color", 50.0
    info.p[[0, 2, 5, 6]] = 2 * info.k[[0, 2, 4, 5]]
    live.set(topic="depth/image_rect")
    infos = {"color/camera_info": other, "elsewhere/info": info}
    detections = answer_once_calibrated(live, images["depth/image_rect"], infos)
    assert len({at(detections, thing).id for thing in stage.THINGS}) == 3
    assert live.log.count("K is used in place of P") == 1
    live.wait_for(lambda: not live.count_subscribers("color/camera_info"), "the search to end")


def test_depths_and_clouds_may_have_another_unit(live):
    assert not live.set(depth_unit="furlong").successful
    live.set(depth_unit="mm")
    assert at(live.show(stage.capture().xyz * 1000), stage.POST)
    info, images = depth_messages(live)
    image = images["depth/image_rect"]
    image.data = array("B", (np.frombuffer(image.data, "<u2") * 4).tobytes())
    live.frame += "_depth"
    live.set(topic="depth/image_rect", depth_unit=0.00025)
    assert at(answer_once_calibrated(live, image, {"depth/camera_info": info}), stage.POST)


@pytest.mark.parametrize("paused", [True, False])
def test_nothing_is_visible_once_the_node_is_paused_or_the_sensor_dies(live, paused):
    live.set(tf_timeout=5)
    assert len(live.show(frames=4, pose=stage.POSE)) == 3
    if paused:
        live.ask("fspc/pause", SetBool, data=True)
    else:
        live.wait_for(lambda: not live.find().objects[0].visible, "sight to be lost")
    objects = live.find(near=point_in("map", stage.POST)).objects
    assert [each.visible for each in objects] == [False] * 3
    np.testing.assert_allclose(xyz_of(objects[0].pose.position), stage.POST, atol=0.15)


def test_without_tf_a_paused_node_keeps_its_last_objects_for_teaching(live):
    live.show()
    live.ask("fspc/pause", SetBool, data=True)
    assert [each.visible for each in live.find().objects] == [False] * 3
    assert live.teach("post", point=point_in(live.frame, stage.in_camera(stage.POST))).success


def test_a_node_that_is_paused_while_it_warms_up_stays_paused(probe):
    probe.launch(bank=probe.bank)
    probe.ask("fspc/pause", SetBool, data=True)
    probe.report(lambda values: values["message"] == "paused")
    probe.wait_for(lambda: not probe.clouds.get_subscription_count(), "no subscriber")
    probe.ask("fspc/pause", SetBool, data=False)
    probe.wait_for(probe.clouds.get_subscription_count, "the node to listen", START_SECONDS)


def test_an_imu_gives_gravity(live):
    imu = Imu(header=live.header())
    imu.orientation_covariance[0] = -1.0
    force = imu.linear_acceleration
    force.x, force.y, force.z = (9.81 * stage.POSE[2, :3]).tolist()
    publisher = live.speak("imu", Imu)

    def uses_imu():
        imu.header = live.header()
        publisher.publish(imu)
        return len(live.show()) == 3 and "gravity from the IMU" in live.report()["tf"]

    live.wait_for(uses_imu, "gravity from the IMU")


def test_a_topic_that_cannot_be_subscribed_to_is_survived(live):
    live.set(topic="fspc/markers")
    live.wait_for_log("Cannot subscribe to fspc/markers")
    live.wait_for(lambda: not live.clouds.get_subscription_count(), "the node to unsubscribe")
    live.set(topic=live.topic)
    assert live.show()


def test_a_paused_node_stops_listening_until_it_is_resumed(live):
    live.ask("fspc/pause", SetBool, data=True)
    live.wait_for(lambda: not live.clouds.get_subscription_count(), "the node to unsubscribe")
    assert live.report(lambda values: values["message"] == "paused")["level"] == DiagnosticStatus.OK
    live.ask("fspc/pause", SetBool, data=False)
    assert len(live.show()) == 3


def test_the_self_filter_drops_the_robots_body(live):
    middle = stage.in_camera(stage.LEFT_CARTON)
    live.set(self_filter=[*(middle - 0.45).tolist(), *(middle + 0.45).tolist()])
    assert len(live.show()) == 2


def test_labelled_points_keep_their_places_and_carry_ids(live):
    clouds = live.hear("fspc/labelled_points", PointCloud2, 2)
    live.connect()
    post = int(at(live.show(), stage.POST).id)
    live.wait_for(lambda: clouds and clouds[-1].header.frame_id == live.frame, "a labelled cloud")
    cloud, capture = clouds[-1], stage.capture()
    np.testing.assert_array_equal(decode(cloud), capture.xyz)
    assert [field.name for field in cloud.fields] == ["x", "y", "z", "rgb", "object_id"]
    ids = np.frombuffer(cloud.data, np.int32).reshape(cloud.height, cloud.width, 5)[..., 4]
    assert np.mean(ids[capture.instances == 2] == post) > 0.8
    assert np.mean(ids[capture.instances == 0] == -1) > 0.9
