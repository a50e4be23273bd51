"""The node's services.

To add one, put its type in `srv/`, with `success` and `message` in the response. Then write a
handler in `teaching.py` (the bank) or `map.py` (the object map), and `services.add` it there.
"""
