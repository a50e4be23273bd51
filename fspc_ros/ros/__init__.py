"""The ROS 2 nodes: thin adapters, and the only code that imports ROS. Start at `node.py`."""
