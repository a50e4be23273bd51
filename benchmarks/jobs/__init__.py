"""One module a job, found by name. Each has `run(options)`, which yields the rows of its table."""
