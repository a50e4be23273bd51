"""Rendering, sensor noise and the fusion of views."""
