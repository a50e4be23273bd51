"""Decoding PointCloud2 and depth images, whether rclpy or rosbags made them."""
