"""Measure accuracy on your own data or on simulated scenes."""
