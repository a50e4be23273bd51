"""Reading what several commands take: recordings, unlabelled objects and labelled data."""
