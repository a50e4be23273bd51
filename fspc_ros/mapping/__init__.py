"""The object map. Start at `perception`, the live loop that every front end shares.

Each scan goes through `mapper`: `sensing/` works out its time and viewpoint, and `tracking/`
updates the tracks. The result is a `snapshot`.
"""
