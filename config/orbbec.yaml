# Orbbec Gemini 330 series, with orbbec_camera.
# For the IMU, launch the driver with enable_sync_output_accel_gyro:=true.
/**:
  ros__parameters:
    topic: camera/depth/image_raw
    imu_topic: camera/gyro_accel/sample
    preset: room
    min_range: 0.3
    max_range: 4.0  # Stereo noise grows with the square of the range.
