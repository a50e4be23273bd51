"""Where a scan was taken and which way is up, from TF and an IMU."""
