"""What the networks are built from, and their compiled form for the CPU."""
