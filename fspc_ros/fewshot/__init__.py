"""Naming objects from a few exemplars: classifier, bank, suggestions and adaptation."""
