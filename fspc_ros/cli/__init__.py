"""The `fspc` command."""
