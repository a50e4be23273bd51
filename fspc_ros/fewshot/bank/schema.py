"""The bank's tables. A new bank is made as format 1 and upgraded, as an old one is."""

import math
import re
import secrets
import sqlite3

from fspc_ros.fewshot.labels import UNKNOWN, Spellings, label_key

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"FSPC", "big")

_FORMAT_1 = (
    # Points are little-endian float32 triples, stored once under their checksum.
    "CREATE TABLE clouds (checksum INTEGER PRIMARY KEY, points BLOB NOT NULL)",
    # Only the label ever changes. A removed exemplar has none, and stays for as long as undo or
    # redo can bring it back.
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
_ALTERED_IN_2 = ("exemplars", "changes", "edits", "revision")
_FORMAT_2 = (
    # The views of one object share a subject: the checksum of the first that was stored.
    "ALTER TABLE exemplars ADD COLUMN subject INTEGER NOT NULL DEFAULT 0",
    "UPDATE exemplars SET subject = cloud",
    "CREATE INDEX exemplars_by_subject ON exemplars (subject)",
    # A mark is the checksum of a subject's first view in a map file.
    """CREATE TABLE {schema}.marks (mark INTEGER NOT NULL, subject INTEGER NOT NULL,
        PRIMARY KEY (subject, mark))""",
    "CREATE INDEX marks_by_mark ON marks (mark)",
    # What an exemplar has beside its points, each as a checksum and an NPY file.
    """CREATE TABLE {schema}.arrays (exemplar INTEGER NOT NULL, name TEXT NOT NULL,
        data BLOB NOT NULL, PRIMARY KEY (exemplar, name))""",
    "ALTER TABLE changes ADD COLUMN undone INTEGER NOT NULL DEFAULT 0",
    # A change takes the next turn whenever it is made, undone or redone.
    "ALTER TABLE changes ADD COLUMN turn INTEGER NOT NULL DEFAULT 0",
    "UPDATE changes SET turn = id",
    # Tells this bank from another that takes its place.
    "ALTER TABLE revision ADD COLUMN bank INTEGER NOT NULL DEFAULT 0",
    "UPDATE revision SET bank = coalesce((SELECT cloud FROM exemplars ORDER BY id LIMIT 1), 0)",
)

# Format 1 shows the views of one object only by their source, and by being stored in one call.
_SOURCE_OF_AN_OBJECT = re.compile(r"(^| )object \d+$|^browser$")
_SAME_CALL = 0.1  # seconds


def create(database: sqlite3.Connection) -> None:
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    for statement in _FORMAT_1:
        database.execute(statement)
    upgrade(database)
    database.execute("UPDATE revision SET bank = ?", (secrets.randbits(63),))


def upgrade(database: sqlite3.Connection) -> None:
    """Turn format 1 into the current one."""
    _migrate(database, "main")
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def upgrade_in_memory(database: sqlite3.Connection) -> None:
    """Show one connection the current format, in temporary tables that hide the file's."""
    for table in _ALTERED_IN_2:
        database.execute(f"CREATE TEMP TABLE {table} AS SELECT * FROM main.{table}")
    database.execute("CREATE INDEX temp.exemplars_by_id ON exemplars (id)")
    database.execute("CREATE INDEX temp.exemplars_by_label ON exemplars (label)")
    _migrate(database, "temp")


def _migrate(database: sqlite3.Connection, schema: str) -> None:
    for statement in _FORMAT_2:
        database.execute(statement.format(schema=schema))
    _group_views(database)
    _join_spellings(database)


def _group_views(database: sqlite3.Connection) -> None:
    rows = database.execute("SELECT id, cloud, time, source FROM exemplars ORDER BY id")
    subject, last_time, last_source = 0, -math.inf, ""
    for number, cloud, time, source in rows.fetchall():
        together = source == last_source and 0 <= time - last_time < _SAME_CALL
        if together and _SOURCE_OF_AN_OBJECT.search(source):
            database.execute("UPDATE exemplars SET subject = ? WHERE id = ?", (subject, number))
        else:
            subject = cloud
        last_time, last_source = time, source


def _join_spellings(database: sqlite3.Connection) -> None:
    """Use the oldest exemplar's spelling, in the journal too, so that undo brings no other."""
    spellings = Spellings()
    for table, column in (("exemplars", "label"), ("edits", "former_label")):
        query = f"SELECT {column} FROM {table} WHERE {column} NOT NULL GROUP BY 1"
        for (label,) in database.execute(f"{query} ORDER BY min(rowid)").fetchall():
            # Format 1 let an invisible character get the reserved word through.
            spelt = spellings.of(f"{UNKNOWN} (taught)" if label_key(label) == UNKNOWN else label)
            if spelt != label:
                update = f"UPDATE {table} SET {column} = ? WHERE {column} = ?"
                database.execute(update, (spelt, label))
