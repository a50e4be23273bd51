"""From topics to scans: subscriptions, calibration and TF."""
