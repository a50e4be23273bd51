"""Tracks, the object map, and the live loop that every front end shares."""
