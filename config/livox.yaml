# Livox Mid-360, with livox_ros_driver2. Set xfer_format to 0 in the driver, for PointCloud2.
/**:
  ros__parameters:
    topic: livox/lidar
    imu_topic: livox/imu
    preset: lidar
    min_range: 0.5
    max_range: 15.0
    # The scan pattern does not repeat, so every sweep adds detail. A moving robot needs TF for this.
    accumulate_sweeps: 10
