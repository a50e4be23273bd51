"""Clouds in and out: ROS messages, TF, files and bags. Nothing here imports ROS."""
