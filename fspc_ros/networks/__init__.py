"""What the networks are built from: in NumPy for a frame, and in torch for training and the GPU."""
