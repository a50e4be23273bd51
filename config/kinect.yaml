# Azure Kinect, with azure_kinect_ros_driver. For a Kinect v1 or v2, change the topic alone.
/**:
  ros__parameters:
    topic: points2
    imu_topic: imu
    preset: room
    min_range: 0.5
    max_range: 4.5
