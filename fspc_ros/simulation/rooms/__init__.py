"""Building and furnishing a room or a tabletop."""
