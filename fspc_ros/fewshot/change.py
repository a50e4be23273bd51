"""Edits to a bank's exemplars, journalled so that each change can be undone."""

import hashlib
import sqlite3
from collections.abc import Sequence

from fspc_ros.fewshot.bank_file import BankError
from fspc_ros.fewshot.labels import MAX_LABELS, Kind

UNDO_DEPTH = 100
MAX_EXEMPLARS = 50_000


def checksum(points: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(points, digest_size=8).digest(), "little", signed=True)


class Change:
    """The edits of one write transaction. Adding and removing are both changes of label."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self._former_labels: list[tuple[int, str | None]] = []
        (self._size,) = database.execute("SELECT count(label) FROM exemplars").fetchone()

    def __len__(self) -> int:
        return len(self._former_labels)

    def insert(self, label: str, kind: Kind, points: bytes, time: float, source: str) -> int:
        """The exemplar's id: an old one if the bank holds these points under this label."""
        cloud = checksum(points)
        twin = self.database.execute(
            "SELECT id FROM exemplars WHERE cloud = ? AND +label = ? AND kind = ?",
            (cloud, label, int(kind)),
        ).fetchone()
        if twin:
            return twin[0]
        self._size += 1
        if self._size > MAX_EXEMPLARS:
            raise BankError(f"a bank holds at most {MAX_EXEMPLARS:,} exemplars: remove some first")
        self.database.execute("INSERT OR IGNORE INTO clouds VALUES (?, ?)", (cloud, points))
        row = (label, int(kind), cloud, time, source)
        added = self.database.execute("INSERT INTO exemplars VALUES (NULL, ?, ?, ?, ?, ?)", row)
        assert added.lastrowid is not None
        self._former_labels.append((added.lastrowid, None))
        return added.lastrowid

    def relabel(self, label: str | None, where: str, values: Sequence[object]) -> int:
        """Give the exemplars that match an SQL condition a label, or None to remove them."""
        condition = f"WHERE +label NOT NULL AND {where}"
        found = self.database.execute(f"SELECT id, label FROM exemplars {condition}", values)
        matches = found.fetchall()
        self.database.execute(f"UPDATE exemplars SET label = ? {condition}", (label, *values))
        self._former_labels += matches
        self._size -= len(matches) if label is None else 0
        return len(matches)

    def record(self, summary: str) -> None:
        """Close the change, under a summary that completes "undid ..."."""
        if not self._former_labels:
            return
        run = self.database.execute
        if run("SELECT count(DISTINCT label) FROM exemplars").fetchone()[0] > MAX_LABELS:
            raise BankError(f"a bank holds at most {MAX_LABELS} labels: remove or merge some first")
        change = run("INSERT INTO changes VALUES (NULL, ?)", (summary,)).lastrowid
        edits = [(change, *edit) for edit in self._former_labels]
        self.database.executemany("INSERT INTO edits VALUES (?, ?, ?)", edits)
        expired = run("SELECT id FROM changes ORDER BY id DESC LIMIT -1 OFFSET ?", (UNDO_DEPTH,))
        for (old,) in expired.fetchall():
            self._forget(old)
        self._announce()

    def undo_latest(self) -> str:
        """Take the bank's latest change back, and return its summary."""
        run = self.database.execute
        latest = run("SELECT id, summary FROM changes ORDER BY id DESC LIMIT 1").fetchone()
        if latest is None:
            raise BankError("there is nothing to undo")
        edits = run(
            "SELECT former_label, exemplar FROM edits WHERE change = ? ORDER BY rowid DESC",
            latest[:1],
        ).fetchall()
        self.database.executemany("UPDATE exemplars SET label = ? WHERE id = ?", edits)
        self._forget(latest[0])
        self._announce()
        return latest[1]

    def _forget(self, change: int) -> None:
        """Drop a change from the journal, and whatever only it could have brought back."""
        run = self.database.execute
        run("DELETE FROM changes WHERE id = ?", (change,))
        run("DELETE FROM edits WHERE change = ?", (change,))
        gone = run(
            "SELECT id, cloud FROM exemplars WHERE label IS NULL "
            "AND NOT EXISTS (SELECT 1 FROM edits WHERE exemplar = exemplars.id)"
        )
        for exemplar, cloud in gone.fetchall():
            run("DELETE FROM exemplars WHERE id = ?", (exemplar,))
            if not run("SELECT 1 FROM exemplars WHERE cloud = ?", (cloud,)).fetchone():
                run("DELETE FROM clouds WHERE checksum = ?", (cloud,))
                run("DELETE FROM features WHERE cloud = ?", (cloud,))

    def _announce(self) -> None:
        # Random, not counted: a file swapped for another bank must read as changed too.
        self.database.execute("UPDATE revision SET token = random()")
