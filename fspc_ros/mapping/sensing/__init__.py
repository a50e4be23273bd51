"""Each sensor's clock, viewpoint and motion."""
