"""Typed settings: the one source for Python, YAML, ROS parameters and the command line."""
