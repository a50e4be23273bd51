"""Showing objects in RViz, and teaching from it."""
