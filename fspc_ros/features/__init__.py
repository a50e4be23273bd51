"""Object clouds to vectors, with a PointNet."""
