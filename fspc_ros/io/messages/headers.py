"""Stamps and frame names of ROS messages, whether rclpy or rosbags made them."""

from typing import Any


def stamp_of(message: Any) -> float:
    """The header's stamp in seconds."""
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9


def frame_of(message: Any) -> str:
    """The header's frame."""
    return frame_name(message.header.frame_id)


def frame_name(text: str) -> str:
    """Without the leading slash of ROS 1, which tf2 refuses."""
    return text.lstrip("/")


def role_of(frame: str) -> str:
    """A frame's name without its robot's namespace."""
    return frame.rpartition("/")[2]
