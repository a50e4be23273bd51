"""A class and an instance for every point of a whole scan."""
