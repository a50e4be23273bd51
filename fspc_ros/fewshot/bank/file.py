"""The bank's SQLite file: its transactions, and its failures in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fspc_ros.errors import FspcError
from fspc_ros.fewshot.bank import schema
from fspc_ros.fewshot.bank.schema import APPLICATION_ID, FORMAT_VERSION

LOCK_WAIT = 10.0  # seconds that a transaction waits for another process's

# By SQLite's message, because Python 3.10 does not expose its error codes.
_CAUSES = {
    "not a database": "is not an fspc bank, or is corrupt",
    "malformed": "is corrupt",
    "damaged": "is corrupt",
    "no such": "is corrupt",
    "decode": "is corrupt",
    "readonly": "is read-only",
    "disk is full": "can't grow: the disk is full",
    "disk I/O": "can't be written or read: the disk is full or failing",
    "unable to open": "can't be opened: check the path, and that it is not read-only",
}


class BankError(FspcError):
    """The bank refused. Its file is as it was before the call."""


class BankBusyError(BankError):
    """Another process holds the bank."""


@contextmanager
def reading(
    path: Path, wait: float = LOCK_WAIT, *, must_exist: bool = False, upgraded: bool = True
) -> Iterator[sqlite3.Connection]:
    """One read transaction. A bank that has not been written yet reads as empty.

    An older file stays as it is. Reads of what every format has are quicker if not `upgraded`.
    """
    with plain_errors(path):
        if path.exists():
            # Not read-only: the first reader after a crash rolls the journal back.
            with closing(_connect(path, "rw", wait)) as database:
                database.execute("PRAGMA temp_store = MEMORY")
                database.execute("BEGIN")
                if version := _version(database, path):
                    if upgraded and version < FORMAT_VERSION:
                        schema.upgrade_in_memory(database)
                    yield database
                    return
        if must_exist:
            raise _gone(path)
        with closing(sqlite3.connect(":memory:")) as empty:
            schema.create(empty)
            empty.execute("UPDATE revision SET bank = 0")
            empty.execute("PRAGMA user_version = 0")
            yield empty


@contextmanager
def writing(
    path: Path, *, must_exist: bool = False, upgraded: bool = True
) -> Iterator[sqlite3.Connection]:
    """One transaction: wholly on disk when the block ends, or not at all if it raises."""
    with plain_errors(path):
        if must_exist and not path.exists():
            raise _gone(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(_connect(path, "rw" if must_exist else "rwc", LOCK_WAIT)) as database:
            # A rollback journal keeps the bank one file, which a read-only folder can serve. A
            # copy made during a write may be torn: `Bank.export` is the way to back up.
            # EXTRA also syncs the journal's removal, which is the commit.
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("BEGIN IMMEDIATE")
            version = _version(database, path)
            if not version:
                if must_exist:
                    raise _gone(path)
                schema.create(database)
            elif upgraded and version < FORMAT_VERSION:
                schema.upgrade(database)
            yield database
            database.execute("COMMIT")


def verify(path: Path) -> None:
    """Raise `BankError` unless the file is absent or a sound bank that this release can read."""
    with reading(path, upgraded=False) as database:
        if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise BankError(f"bank {path} is corrupt; it was left untouched")


def is_blank(database: sqlite3.Connection) -> bool:
    """Whether `reading` found no bank, and gave an empty one in its place."""
    return not database.execute("PRAGMA user_version").fetchone()[0]


def _gone(path: Path) -> BankError:
    return BankError(
        f"bank {path} was moved, deleted or emptied while in use: put it back, or restart to "
        "begin a new one"
    )


def _connect(path: Path, mode: str, wait: float) -> sqlite3.Connection:
    uri = f"{path.as_uri()}?mode={mode}"
    return sqlite3.connect(uri, uri=True, timeout=wait, isolation_level=None)


def _version(database: sqlite3.Connection, path: Path) -> int:
    """0 for an empty file."""
    (application,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if application != APPLICATION_ID:
        if path.stat().st_size:
            raise BankError(f"{path} is not an fspc bank; it was left untouched")
        return 0
    if version > FORMAT_VERSION:
        raise BankError(
            f"bank {path} has the newer format {version}, and this fspc_ros reads up to "
            f"{FORMAT_VERSION}: upgrade fspc_ros"
        )
    return max(version, 1)


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if "locked" in str(error):
            raise BankBusyError(f"bank {path} is locked by another program: try again") from None
        cause = next((v for text, v in _CAUSES.items() if text in str(error)), "can't be used")
        raise BankError(f"bank {path} {cause} ({error}); nothing was changed") from None
    except UnicodeDecodeError:  # SQLite's message quoted damaged bytes
        raise BankError(f"bank {path} is corrupt; nothing was changed") from None
    except OSError as error:
        raise BankError(f"bank {path} can't be used: {error.strerror}") from None
