"""The published method and the plain classifiers, to compare against."""
