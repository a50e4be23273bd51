"""TF that is late, missing, on another clock or starting over; and frames of any convention."""

import time

import numpy as np
import pytest
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from demo.client import transform_message
from fspc_ros.geometry.transforms import pose_from
from fspc_ros.ros.input.locator import STATIC_TF_QOS
from fspc_ros.ros.output.messages import time_message

from . import stage
from .harness import at, label_at, point_in, xyz_of


def sizes(detections):
    return sorted(xyz_of(found.bbox.size).round(3).tolist()[::-1] for found in detections)


def test_a_tilted_optical_frame_gives_the_same_upright_objects_as_z_up(live):
    optical = live.show()
    live.frame += "_level"
    level = live.show(stage.capture().upright())
    assert len(optical) == len(level) == 3
    np.testing.assert_allclose(sizes(optical), sizes(level), atol=0.08)
    turn = at(optical, stage.POST).bbox.center.orientation
    box_up = pose_from((0, 0, 0), (turn.x, turn.y, turn.z, turn.w))[:3, 2]
    assert box_up @ stage.POSE[2, :3] > 0.99


@pytest.mark.parametrize("fixed_frame", ["", "map"])
def test_a_cloud_waits_for_a_transform_that_trails_it(live, fixed_frame):
    live.set(tf_timeout=5, fixed_frame=fixed_frame)
    for _ in range(2):
        live.clouds.publish(live.cloud())
        time.sleep(0.05)
        live.send_pose()
        assert len(live.detections_at(live.stamp).detections) == 3
    found = live.find(near=point_in("map", stage.POST))
    assert found.header.frame_id == "map"
    np.testing.assert_allclose(xyz_of(found.objects[0].pose.position), stage.POST, atol=0.15)


def test_a_cloud_whose_transform_never_comes_is_skipped_with_both_frames_named(live):
    live.set(fixed_frame="odom")
    live.clouds.publish(live.cloud())
    live.wait_for_log(f"no transform from '{live.frame}' to 'odom'")
    live.report(lambda values: f"'{live.frame}' to 'odom'" in values["tf"])
    assert live.frame not in [array.header.frame_id for array in live.detections]


def test_leading_slashes_are_stripped(live):
    live.set(fixed_frame="/map", tf_timeout=5)
    live.frame = "/rslidar"
    assert live.answer_to(live.cloud(), pose=stage.POSE).header.frame_id == "rslidar"
    assert live.find().header.frame_id == "map"


@pytest.mark.parametrize(("cloud_stamp", "tf_stamp"), [(1.5e9, 3.0), (3.0, 1.5e9)])
def test_different_clocks_are_named_and_never_cost_a_cloud_its_stamp(live, cloud_stamp, tf_stamp):
    live.answer_to(live.cloud(stamp=cloud_stamp - 0.1))
    live.send_pose(stamp=tf_stamp)
    live.set(fixed_frame="map")

    def gap_is_reported():
        live.clouds.publish(live.cloud(stamp=cloud_stamp))
        text = live.report()["tf"]
        return live.frame in text and "1499999997.000 s" in text and "use_sim_time" in live.log

    live.wait_for(gap_is_reported, "the gap")
    live.set(fixed_frame="none")
    assert live.answer_to(live.cloud(stamp=cloud_stamp)).header.stamp == time_message(cloud_stamp)


def test_a_looping_bag_resets_the_map_and_keeps_static_transforms_and_the_bank(live):
    live.set(use_sim_time=True, tf_timeout=5)
    clock, base = live.speak("clock", Clock), f"{live.frame}_base"
    mount = transform_message(Header(frame_id=base), live.frame, stage.POSE)
    live.speak("tf_static", TFMessage, STATIC_TF_QOS).publish(TFMessage(transforms=[mount]))

    def play(stamp):
        clock.publish(Clock(clock=time_message(stamp)))
        header = Header(stamp=time_message(stamp), frame_id="odom")
        live.tf.publish(TFMessage(transforms=[transform_message(header, base, np.eye(4))]))
        return live.answer_to(live.cloud(stamp=stamp)).detections

    before = [play(stamp) for stamp in (100, 101, 130)][-1]
    assert live.teach("post", object_id=int(at(before, stage.POST).id)).success
    after = [play(stamp) for stamp in (100, 101, 102)][-1]
    assert not {found.id for found in after} & {found.id for found in before}
    assert label_at(after, stage.POST) == "post"
    found = live.find()
    assert (found.header.frame_id, len(found.objects)) == ("odom", 3)


def test_each_object_can_have_a_tf_frame(live):
    live.set(object_frames=True, tf_timeout=5)
    messages = live.hear("tf", TFMessage)
    number = at(live.show(pose=stage.POSE), stage.POST).id

    def frame_of_post():
        live.show(pose=stage.POSE)
        name = f"{live.get_namespace()[1:]}/fspc/object_{number}"
        return next((t for m in messages for t in m.transforms if t.child_frame_id == name), None)

    stamped = live.wait_for(frame_of_post, "the object's frame")
    assert stamped.header.frame_id == "map"
    np.testing.assert_allclose(xyz_of(stamped.transform.translation), stage.POST, atol=0.15)


def test_a_stray_cloud_does_not_clear_tf(live):
    live.set(tf_timeout=5)
    live.show(frames=2, pose=stage.POSE)
    stamp = live.stamp
    live.answer_to(live.cloud(stamp=0))
    live.answer_to(live.cloud(stamp=stamp))
    assert live.find().header.frame_id == "map"


@pytest.mark.parametrize("check", [True, False])
def test_optical_points_in_a_body_frame_are_turned_unless_the_check_is_off(live, check):
    live.set(tf_timeout=5, check_gravity=check)
    optical_from_body = pose_from((0, 0, 0), (0.5, -0.5, 0.5, 0.5))
    live.show(frames=6, pose=stage.POSE @ optical_from_body)
    places = [xyz_of(each.pose.position) for each in live.find().objects]
    in_place = [p for p in places if np.linalg.norm(p - stage.THINGS, axis=1).min() < 0.15]
    assert (len(in_place), live.log.count("turned to fit TF")) == ((3, 1) if check else (0, 0))
    assert not check or len(places) == 3


def test_an_imu_overrules_a_tilted_fixed_frame(live):
    live.set(tf_timeout=5)
    imu, publisher = Imu(), live.speak("imu", Imu)
    force = imu.linear_acceleration
    force.x, force.y, force.z = (9.81 * stage.POSE[2, :3]).tolist()
    tilted = pose_from((0, 0, 0), (0, 0.2588, 0, 0.9659)) @ stage.POSE

    def corrected():
        imu.header = live.header(live.stamp + 0.3)
        publisher.publish(imu)
        live.show(pose=tilted)
        return "'map' is tilted by 30 degrees" in live.log

    live.wait_for(corrected, "the correction")
    post = at(live.show(pose=tilted), stage.POST).bbox
    turn = post.center.orientation
    assert pose_from((0, 0, 0), (turn.x, turn.y, turn.z, turn.w))[:3, 2] @ stage.POSE[2, :3] > 0.99
    assert post.size.z == pytest.approx(1.0, abs=0.1)


def test_tf_that_does_not_reach_the_sensor_is_explained(live):
    live.show(pose=stage.POSE)
    live.frame += "_loose"
    live.show()
    live.report(lambda values: f"link the sensor's frame '{live.frame}'" in values["tf"])
