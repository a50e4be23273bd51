# Intel RealSense D400 series, with realsense2_camera. The depth image is an eighth the size of the cloud.
# For the IMU of a D435i or D455, launch the driver with:
#   enable_gyro:=true enable_accel:=true unite_imu_method:=2
/**:
  ros__parameters:
    topic: camera/camera/depth/image_rect_raw
    imu_topic: camera/camera/imu
    preset: room
    min_range: 0.3
    max_range: 4.0  # Stereo noise grows with the square of the range.
