import signal

# A shell's background job starts with SIGINT ignored, and the processes that tests stop with it
# would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
