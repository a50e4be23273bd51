"""The bank's SQLite file: its format, its transactions, and its failures in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fspc_ros.errors import FspcError

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"FSPC", "big")
LOCK_WAIT = 10.0  # seconds that a transaction waits for another process's

_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    # Points are little-endian float32 triples, stored once under their checksum.
    "CREATE TABLE clouds (checksum INTEGER PRIMARY KEY, points BLOB NOT NULL)",
    # A removed exemplar has no label, and stays for as long as its removal can be undone.
    """CREATE TABLE exemplars (id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT,
        kind INTEGER NOT NULL, cloud INTEGER NOT NULL, time REAL NOT NULL, source TEXT NOT NULL)""",
    "CREATE INDEX exemplars_by_cloud ON exemplars (cloud)",
    "CREATE INDEX exemplars_by_label ON exemplars (label)",
    "CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, summary TEXT NOT NULL)",
    "CREATE TABLE edits (change INTEGER NOT NULL, exemplar INTEGER NOT NULL, former_label TEXT)",
    "CREATE INDEX edits_by_change ON edits (change)",
    "CREATE INDEX edits_by_exemplar ON edits (exemplar)",
    """CREATE TABLE features (cloud INTEGER NOT NULL, encoder TEXT NOT NULL, vector BLOB NOT NULL,
        PRIMARY KEY (cloud, encoder))""",
    "CREATE TABLE revision (token INTEGER NOT NULL)",
    "INSERT INTO revision VALUES (0)",
)

# By SQLite's message, because Python 3.10 does not expose its error codes.
_CAUSES = {
    "not a database": "is not an fspc bank, or is corrupt",
    "malformed": "is corrupt",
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
def reading(path: Path, wait: float = LOCK_WAIT) -> Iterator[sqlite3.Connection]:
    """One consistent view. A bank that has not been written yet reads as empty."""
    with _plain_errors(path):
        if path.exists():
            # Not read-only: the first reader after a crash rolls the journal back.
            with closing(_connect(path, "rw", wait)) as database:
                database.execute("BEGIN")
                if _is_formatted(database, path):
                    yield database
                    return
        with closing(sqlite3.connect(":memory:")) as empty:
            _format(empty)
            yield empty


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction: wholly on disk when the block ends, or not at all if it raises."""
    with _plain_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(_connect(path, "rwc", LOCK_WAIT)) as database:
            # A rollback journal keeps the bank one file, which is safe to copy and to read from
            # a read-only folder. EXTRA also syncs the journal's removal, which is the commit.
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("BEGIN IMMEDIATE")
            if not _is_formatted(database, path):
                _format(database)
            yield database
            database.execute("COMMIT")


def verify(path: Path) -> None:
    """Raise `BankError` unless the file is absent or a sound bank that this release can read."""
    with reading(path) as database:
        if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise BankError(f"bank {path} is corrupt; it was left untouched")


def _connect(path: Path, mode: str, wait: float) -> sqlite3.Connection:
    uri = f"{path.as_uri()}?mode={mode}"
    return sqlite3.connect(uri, uri=True, timeout=wait, isolation_level=None)


def _format(database: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        database.execute(statement)


def _is_formatted(database: sqlite3.Connection, path: Path) -> bool:
    (application,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if application != APPLICATION_ID:
        if path.stat().st_size:
            raise BankError(f"{path} is not an fspc bank; it was left untouched")
        return False
    if version > FORMAT_VERSION:
        raise BankError(
            f"bank {path} has the newer format {version}, and this fspc_ros reads up to "
            f"{FORMAT_VERSION}: upgrade fspc_ros"
        )
    return True


@contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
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
