"""The containers of ROS bags. Use them through `io.bags.reader`."""
