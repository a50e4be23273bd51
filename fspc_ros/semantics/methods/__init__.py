"""The classifiers that label points."""
