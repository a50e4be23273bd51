"""Recognise objects in point clouds from a few examples."""
