# Luxonis OAK-D, with depthai_ros_driver. Leave stereo.i_output_disparity off, so that this is depth.
/**:
  ros__parameters:
    topic: oak/stereo/image_raw
    imu_topic: oak/imu/data
    preset: room
    min_range: 0.4
    max_range: 4.0  # Stereo noise grows with the square of the range.
