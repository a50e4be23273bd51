"""Pictures of clouds and objects, in files and in a browser."""
