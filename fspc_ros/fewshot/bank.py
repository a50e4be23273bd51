"""The exemplar bank: what the user taught, kept as points in one SQLite file."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.fewshot.bank_file import LOCK_WAIT, BankError, reading, verify, writing
from fspc_ros.fewshot.change import MAX_EXEMPLARS, Change, checksum
from fspc_ros.fewshot.clouds import kept_points
from fspc_ros.fewshot.labels import Kind, clean_label

MAX_SOURCE_LENGTH = 512  # characters; a longer note is cut
_CONTENTS = np.dtype([("cloud", np.int64), ("label", object), ("kind", np.int64)])
_COARSEST_FILE_TIME = 2.0  # seconds, on FAT


class Exemplar(NamedTuple):
    id: int
    label: str
    kind: Kind
    time: float  # seconds since the epoch
    source: str


def default_path() -> Path:
    return Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser() / "fspc_ros" / "bank.db"


class Bank:
    """Any thread or process may call. A change that returns is on disk, and can be undone.

    Each call opens the file anew, so there is nothing to close. The first change creates it.
    A call that fails raises an `FspcError` and leaves the file as it was.
    """

    def __init__(self, path: str | Path | None = None, must_exist: bool = False) -> None:
        self.path = Path(path).expanduser().absolute() if path else default_path().absolute()
        verify(self.path)
        if must_exist and not self.path.exists():
            raise BankError(f"bank {self.path} does not exist")

    def __len__(self) -> int:
        return self._rows("SELECT count(label) FROM exemplars")[0][0]

    def exemplars(self, ids: Iterable[int] | None = None) -> list[Exemplar]:
        """All of them, or those of `ids` that the bank still has, oldest first."""
        query = "SELECT id, label, kind, time, source FROM exemplars WHERE +label NOT NULL"
        if ids is not None:
            query += f" AND id IN ({', '.join(str(_row_id(number)) for number in ids)})"
        rows = self._rows(f"{query} ORDER BY id")
        return [Exemplar(number, label, Kind(kind), *rest) for number, label, kind, *rest in rows]

    def counts(self, kind: Kind = Kind.TAUGHT) -> dict[str, int]:
        """How many exemplars of one kind each label has, in alphabetical order."""
        query = "SELECT label, count(*) FROM exemplars WHERE label NOT NULL AND kind = ?"
        return dict(self._rows(f"{query} GROUP BY label ORDER BY label", int(kind)))

    def points(self, exemplar: int) -> np.ndarray:
        """(n, 3) float32, z up."""
        query = "SELECT cloud FROM exemplars WHERE label NOT NULL AND id = ?"
        found = self._rows(query, _row_id(exemplar))
        if not found:
            raise InputError(f"the bank has no exemplar {exemplar}")
        return self.clouds(found[0])[0]

    def revision(self, wait: float = LOCK_WAIT) -> int:
        """A number that differs after every change, by whichever process."""
        with reading(self.path, wait) as database:
            return database.execute("SELECT token FROM revision").fetchone()[0]

    def settled_stamp(self) -> tuple[int, ...] | None:
        """While this stays the same so does `revision`, which costs fifty times more to read.

        None if the file is absent, or so freshly written that its time might not show a change.
        """
        try:
            status = self.path.stat()
        except OSError:
            return None
        settled = time.time() - status.st_ctime > _COARSEST_FILE_TIME
        return (status.st_ino, status.st_size, status.st_ctime_ns) if settled else None

    def add(
        self,
        label: str,
        clouds: Sequence[np.ndarray],
        source: str = "",
        kind: Kind = Kind.TAUGHT,
        correcting: Sequence[int] = (),
    ) -> list[int]:
        """Store one exemplar a cloud (z up), and return their ids. A repeat keeps its old id.

        The taught exemplars among `correcting` take the label too, in the same change.
        """
        label = clean_label(label)
        if not 0 < len(clouds) <= MAX_EXEMPLARS:
            raise InputError(f"teaching takes 1 to {MAX_EXEMPLARS:,} objects, not {len(clouds):,}")
        blobs = [kept_points(cloud).tobytes() for cloud in clouds]
        with self._changing() as change:
            for each in correcting:
                values = [each, label, int(Kind.TAUGHT)]
                change.relabel(label, "id = ? AND +label != ? AND kind = ?", values)
            # The latest word on these very points stands.
            contrary = Kind.TAUGHT if kind == Kind.REJECTED else Kind.REJECTED
            for blob in blobs:
                values = [checksum(blob), label, int(contrary)]
                change.relabel(None, "cloud = ? AND +label = ? AND kind = ?", values)
            ids = [change.insert(label, kind, blob, time.time(), _note(source)) for blob in blobs]
            change.record(f"{'rejecting' if kind == Kind.REJECTED else 'teaching'} '{label}'")
        return ids

    def replace_model_labelled(
        self, labels: Sequence[str], clouds: Sequence[np.ndarray], source: str = ""
    ) -> None:
        """Swap the last adaptation's exemplars for these. What the user taught stays as it is."""
        kind = Kind.MODEL_LABELLED
        with self._changing() as change:
            change.relabel(None, "kind = ?", [int(kind)])
            for label, cloud in zip(labels, clouds, strict=True):
                blob = kept_points(cloud).tobytes()
                change.insert(clean_label(label), kind, blob, time.time(), _note(source))
            change.record("the adaptation")

    def rename(self, old: str, new: str) -> int:
        """How many exemplars were renamed. Renaming to a label in use joins the two classes."""
        old, new = clean_label(old), clean_label(new)
        with self._changing() as change:
            if not change.relabel(new, "label = ?", [old]):
                raise InputError(f"the bank has no label '{old}'")
            change.record(f"renaming '{old}' to '{new}'")
        return len(change)

    def remove(self, label: str | None = None, ids: Iterable[int] = ()) -> int:
        """Remove a whole label, or single exemplars, or both. Returns how many went."""
        numbers = sorted(set(ids))
        if not label and not numbers:
            raise InputError("name a label or an exemplar's id to remove")
        with self._changing() as change:
            for number in numbers:
                if not change.relabel(None, "id = ?", [_row_id(number)]):
                    raise InputError(f"the bank has no exemplar {number}")
            if label and not change.relabel(None, "label = ?", [clean_label(label)]):
                raise InputError(f"the bank has no label '{label}'")
            change.record(f"removing '{label}'" if label else f"removing {len(change)} by id")
        return len(change)

    def undo(self) -> str:
        """Take the latest change back, whoever made it, and say what that was."""
        with self._changing() as change:
            return f"undid {change.undo_latest()}"

    def merge(self, path: str | Path) -> int:
        """Copy in the exemplars of another bank that this one lacks. Returns how many."""
        other = Bank(path, must_exist=True)
        if self.path.exists() and self.path.samefile(other.path):
            return 0
        with reading(other.path) as theirs, self._changing() as change:
            # Cloud and time identify one act of teaching, even if either side renamed it since.
            acts = "SELECT cloud, time FROM exemplars WHERE label NOT NULL"
            known = set(change.database.execute(acts))
            for label, kind, cloud, taught_at, source in theirs.execute(
                "SELECT label, kind, cloud, time, source FROM exemplars "
                "WHERE +label NOT NULL ORDER BY id"
            ):
                if (cloud, taught_at) not in known:
                    blob = other._blob(theirs, cloud)
                    change.insert(clean_label(label), Kind(kind), blob, taught_at, source)
            change.record(f"importing {_note(other.path.name)}")
        return len(change)

    def export(self, path: str | Path) -> int:
        """Write the exemplars to a new bank file, without history or cache. Returns how many."""
        copy = Bank(path)
        if len(copy):
            raise BankError(f"{copy.path} already holds exemplars: export to a new file")
        return copy.merge(self.path)

    def contents(self) -> tuple[int, np.ndarray]:
        """The revision, and a record of each exemplar's cloud, label and kind, oldest first."""
        with reading(self.path) as database:
            (revision,) = database.execute("SELECT token FROM revision").fetchone()
            query = "SELECT cloud, label, kind FROM exemplars WHERE +label NOT NULL ORDER BY id"
            # Streamed: a list of so many tuples would set off a full garbage collection.
            return revision, np.fromiter(database.execute(query), _CONTENTS)

    def clouds(self, checksums: Iterable[int]) -> list[np.ndarray]:
        with reading(self.path) as database:
            blobs = [self._blob(database, cloud) for cloud in checksums]
        return [np.frombuffer(bytearray(blob), "<f4").reshape(-1, 3) for blob in blobs]

    def cached_features(self, encoder: str) -> dict[int, bytes]:
        """One encoder's feature vectors by cloud checksum. A damaged one is left out."""
        rows = self._rows("SELECT cloud, vector FROM features WHERE encoder = ?", encoder)
        return {cloud: blob[8:] for cloud, blob in rows if blob == _sealed(blob[8:])}

    def cache_features(self, encoder: str, vectors: Mapping[int, bytes]) -> None:
        rows = [(encoder, _sealed(vector), cloud) for cloud, vector in vectors.items()]
        with writing(self.path) as database:
            database.executemany(
                "REPLACE INTO features SELECT checksum, ?, ? FROM clouds WHERE checksum = ?", rows
            )

    @contextmanager
    def _changing(self) -> Iterator[Change]:
        with writing(self.path) as database:
            yield Change(database)

    def _rows(self, query: str, *values: object) -> list:
        with reading(self.path) as database:
            return database.execute(query, values).fetchall()

    def _blob(self, database: sqlite3.Connection, cloud: int) -> bytes:
        row = database.execute("SELECT points FROM clouds WHERE checksum = ?", (cloud,)).fetchone()
        if row is None or checksum(row[0]) != cloud:
            raise BankError(f"bank {self.path} is corrupt: an exemplar's points are damaged")
        return row[0]


def _row_id(number: int) -> int:
    """An id that SQLite can't even hold matches nothing, like any other that is absent."""
    return int(number) if 0 < number < 2**63 else 0


def _note(text: str) -> str:
    """File names may hold bytes that are not text, which SQLite would refuse."""
    return text[:MAX_SOURCE_LENGTH].encode(errors="replace").decode()


def _sealed(vector: bytes) -> bytes:
    return checksum(vector).to_bytes(8, "little", signed=True) + vector
