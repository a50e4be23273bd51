# Ouster OS0 and OS1, with ouster_ros.
/**:
  ros__parameters:
    topic: ouster/points
    imu_topic: ouster/imu
    preset: lidar
    min_range: 0.6
    max_range: 20.0  # Farther away, furniture gets too few rings to have a shape.
    # The robot's body: min x, y, z, then max x, y, z, in metres in the cloud's frame.
    # self_filter: [-0.6, -0.35, -0.8, 0.2, 0.35, 0.1]
