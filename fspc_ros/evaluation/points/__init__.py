"""Scores of whole scans: segments, point labels and clusters."""
