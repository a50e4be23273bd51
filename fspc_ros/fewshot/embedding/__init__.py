"""The t-SNE map of exemplars and unlabelled objects, and its DBSCAN clusters."""
