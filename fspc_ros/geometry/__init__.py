"""Voxels, neighbours, normals, gravity, boxes and transforms, on NumPy arrays in metres."""
