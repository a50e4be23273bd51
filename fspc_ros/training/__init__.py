"""One training loop, and the recipes that make every model with it."""
