"""Generated rooms and objects, seen through simulated sensors, with a label for every point."""
