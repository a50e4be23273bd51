"""Checking the up that TF or an IMU gives a scan."""
