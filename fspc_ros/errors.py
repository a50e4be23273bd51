"""Errors whose message is meant for the user: adapters show them without a traceback."""


class FspcError(Exception):
    """Something the user can put right. The message names the cause."""


class InputError(FspcError, ValueError):
    """A cloud, file, label or setting that cannot be used."""
