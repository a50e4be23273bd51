"""A bank's history of changes, to undo and redo. It records labels, as nothing else changes."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from fspc_ros.fewshot.bank.file import BankError

UNDO_DEPTH = 100


class Step(NamedTuple):
    id: int  # grows with each new change
    turn: int  # grows with each change, undo and redo
    undone: bool
    summary: str  # completes "undid ..."


class History(NamedTuple):
    """What each call of undo would take back, and each of redo do again, the next first."""

    undo: list[str]
    redo: list[str]

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "History":
        """`steps` has the latest turn first."""
        return cls(
            [step.summary for step in steps if not step.undone],
            [step.summary for step in steps if step.undone],
        )

    def outlook(self) -> str:
        undo, redo = (steps[0] if steps else "nothing" for steps in self)
        return f"next to undo: {undo}; next to redo: {redo}"


class Journal:
    """Within one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._run = database, database.execute

    def steps(self) -> list[Step]:
        """The latest turn first."""
        rows = self._run("SELECT id, turn, undone, summary FROM changes ORDER BY turn DESC")
        return [Step(number, turn, bool(undone), text) for number, turn, undone, text in rows]

    def record(self, summary: str, former_labels: Sequence[tuple[int, str | None]]) -> None:
        """A request that changed nothing is a step too, or its undo would take an older one."""
        steps = self.steps()
        insert = "INSERT INTO changes (summary, turn) VALUES (?, ?)"
        summary += "" if former_labels else " (which changed nothing)"
        change = self._run(insert, (summary, _next_turn(steps))).lastrowid
        edits = [(change, *edit) for edit in former_labels]
        self._database.executemany("INSERT INTO edits VALUES (?, ?, ?)", edits)
        expired = [step for step in steps if not step.undone][UNDO_DEPTH - 1 :]
        unredoable = [step for step in steps if step.undone and former_labels]
        if expired or unredoable:
            self._drop(expired + unredoable)
        self._bump_revision()

    def move(self, back: bool) -> str:
        """Undo one change, or else redo one. Returns its summary."""
        steps = self.steps()
        step = next((step for step in steps if step.undone != back), None)
        if step is None:
            raise BankError(f"there is nothing to {'undo' if back else 'redo'}")
        query = "SELECT rowid, exemplar, former_label FROM edits WHERE change = ? ORDER BY rowid"
        edits = self._run(query, (step.id,)).fetchall()
        # Each edit swaps labels with its exemplar, and so holds what the opposite move needs.
        for edit, exemplar, label in reversed(edits) if back else edits:
            current = "SELECT label FROM exemplars WHERE id = ?"
            self._run(
                f"UPDATE edits SET former_label = ({current}) WHERE rowid = ?", (exemplar, edit)
            )
            self._run("UPDATE exemplars SET label = ? WHERE id = ?", (label, exemplar))
        update = "UPDATE changes SET undone = ?, turn = ? WHERE id = ?"
        self._run(update, (back, _next_turn(steps), step.id))
        self._bump_revision()
        return step.summary

    def _drop(self, steps: Sequence[Step]) -> None:
        """Delete steps, and the removed exemplars that only they could have brought back."""
        run = self._run
        for step in steps:
            run("DELETE FROM changes WHERE id = ?", (step.id,))
            run("DELETE FROM edits WHERE change = ?", (step.id,))
        gone = run(
            "SELECT id, cloud, subject FROM exemplars WHERE label IS NULL "
            "AND NOT EXISTS (SELECT 1 FROM edits WHERE exemplar = exemplars.id)"
        )
        for exemplar, cloud, subject in gone.fetchall():
            run("DELETE FROM exemplars WHERE id = ?", (exemplar,))
            run("DELETE FROM arrays WHERE exemplar = ?", (exemplar,))
            if not run("SELECT 1 FROM exemplars WHERE subject = ?", (subject,)).fetchone():
                run("DELETE FROM marks WHERE subject = ?", (subject,))
            if not run("SELECT 1 FROM exemplars WHERE cloud = ?", (cloud,)).fetchone():
                run("DELETE FROM clouds WHERE checksum = ?", (cloud,))
                run("DELETE FROM features WHERE cloud = ?", (cloud,))

    def _bump_revision(self) -> None:
        # Random, not counted: a file swapped for another bank must read as changed too.
        self._run("UPDATE revision SET token = random()")


def _next_turn(steps: Sequence[Step]) -> int:
    return steps[0].turn + 1 if steps else 1
