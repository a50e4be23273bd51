"""Fewer labels: which objects to ask about, and adapting to a new sensor or place."""
