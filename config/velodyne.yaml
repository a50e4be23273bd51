# Velodyne VLP-16, with velodyne_pointcloud.
/**:
  ros__parameters:
    topic: velodyne_points
    preset: lidar
    min_range: 0.9
    max_range: 15.0
