# Stereolabs ZED 2, 2i, Mini and X, with zed_wrapper. Its tracking gives TF, and so an object map.
# For the IMU, launch the driver with publish_imu_tf:=true.
/**:
  ros__parameters:
    topic: zed/zed_node/depth/depth_registered
    imu_topic: zed/zed_node/imu/data
    preset: room
    min_range: 0.3
    max_range: 6.0  # Stereo noise grows with the square of the range.
