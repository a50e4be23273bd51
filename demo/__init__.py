"""`make demo`. The benchmarks and the tests use its parts too."""
