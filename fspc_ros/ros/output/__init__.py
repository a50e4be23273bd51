"""What the node publishes of each frame."""
