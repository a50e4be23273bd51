"""Procedural models. Each function draws one mesh: metres, z up, its front towards -y.

Each module's `MAKERS` lists the functions that make each kind.
"""
