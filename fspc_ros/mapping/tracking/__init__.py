"""Tracks: matching a frame's segments to objects, and what each object accumulates."""
