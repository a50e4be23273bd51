"""Checking and writing the files that several commands make."""
