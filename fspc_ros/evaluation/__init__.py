"""Protocols, figures and plots."""
