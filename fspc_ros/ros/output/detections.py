"""What one cloud shows, in that cloud's own frame: vision_msgs detections and labelled points."""

import numpy as np
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from fspc_ros.io.cloud import Scan
from fspc_ros.io.messages.pointcloud2 import pack_rgb
from fspc_ros.mapping.snapshot import Snapshot
from fspc_ros.ros.output.messages import box_poses, box_size, cloud_message
from fspc_ros.viewer.colors import label_color

_BACKGROUND = (205, 205, 205)


def detections(view: Snapshot, scan: Scan, header: Header) -> Detection3DArray:
    visible = view.visible
    boxes = [found.box for found in visible]
    if scan.pose is not None:
        sensor_from_fixed = np.linalg.inv(scan.pose)
        boxes = [box.transformed(sensor_from_fixed) for box in boxes]
    array = Detection3DArray(header=header)
    for found, box, pose in zip(visible, boxes, box_poses(boxes), strict=True):
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = found.label, float(found.score)
        result.pose.pose = pose
        detection = Detection3D(header=header, id=str(found.id), results=[result])
        detection.bbox.center, detection.bbox.size = pose, box_size(box)
        array.detections.append(detection)
    return array


def labelled_points(view: Snapshot, scan: Scan, header: Header) -> PointCloud2:
    """Every point of the input in its place, with `rgb` by label and `object_id` (-1: none)."""
    count = scan.xyz.size // 3
    rgb = np.full(count, pack_rgb(np.array([_BACKGROUND]))[0])
    ids = np.full(count, -1, np.int32)
    for found in view.visible:
        rgb[found.indices] = pack_rgb(np.array([label_color(found.label)]))[0]
        ids[found.indices] = found.id
    return cloud_message(header, scan.xyz, rgb=rgb, object_id=ids)
