"""A TF frame for each object of the map."""

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from fspc_ros.mapping.snapshot import Snapshot
from fspc_ros.ros.output.messages import box_poses


def frame_prefix(node: Node) -> str:
    """With the node's namespace, so that two nodes never name the same frame."""
    return f"{node.get_fully_qualified_name().lstrip('/')}/object_"


def object_frames(view: Snapshot, header: Header, prefix: str) -> TFMessage:
    """At the centre of each box, with z up. The name holds the id, since a label may change."""
    transforms = []
    for found, pose in zip(view.objects, box_poses([o.box for o in view.objects]), strict=True):
        stamped = TransformStamped(header=header, child_frame_id=f"{prefix}{found.id}")
        shift = stamped.transform.translation
        shift.x, shift.y, shift.z = found.box.center.tolist()
        stamped.transform.rotation = pose.orientation
        transforms.append(stamped)
    return TFMessage(transforms=transforms)
