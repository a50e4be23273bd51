"""One module a job, found by name. Each has `run(options)`, which yields the rows of its table.

A job that measures something other than time has `COLUMNS`, and yields plain cells.
"""
