"""What the classifiers see of points and of pieces of surface."""
