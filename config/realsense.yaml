# Intel RealSense D400 series, with realsense2_camera. The depth image is an eighth the size of the cloud.
/**:
  ros__parameters:
    topic: camera/camera/depth/image_rect_raw
    imu_topic: camera/camera/imu  # D435i and D455, with unite_imu_method set in the driver.
    preset: room
    min_range: 0.3
    max_range: 4.0  # Stereo noise grows with the square of the range.
