"""Few-label studies on labelled objects."""
