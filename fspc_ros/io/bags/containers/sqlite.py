"""rosbag2's SQLite files.

rosbags overlooks a killed recorder's log, and refuses a file for one type without a definition.
"""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from fspc_ros.io.bags.containers.storage import Messages


class SqliteStorage:
    is_ros1, is_cut_short = False, False

    def __init__(self, path: Path, stack: ExitStack) -> None:
        # Immutable makes no files beside the bag, but overlooks the log of a killed recorder.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        database = sqlite3.connect(
            f"{path.absolute().as_uri()}?{mode}", uri=True, check_same_thread=False
        )
        self._database = stack.enter_context(closing(database))
        try:
            counts = Counter(n for (n,) in database.execute("SELECT topic_id FROM messages"))
        except sqlite3.DatabaseError as error:
            if "malformed" not in str(error):
                raise
            self.is_cut_short = True
            database.execute("PRAGMA writable_schema = ON")  # Lets it read the pages that exist.
            counts = Counter(number for number, *_ in self._rows("1"))
        topics = database.execute("SELECT id, name, type FROM topics").fetchall()
        self._names = {number: name for number, name, _ in topics}
        self.channels = [(name, kind, counts[number]) for number, name, kind in topics]

    def messages(self, topics: Collection[str]) -> Messages:
        if wanted := [f"{number:d}" for number, name in self._names.items() if name in topics]:
            for number, time_ns, data in self._rows(f"topic_id IN ({','.join(wanted)})"):
                yield self._names[number], time_ns, data

    def _rows(self, condition: str) -> Iterator[tuple[int, int, bytes]]:
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE {condition} ORDER BY "
        try:
            # Not `yield from`, which would close the cursor after its database.
            for row in self._database.execute(  # noqa: UP028
                query + ("id" if self.is_cut_short else "timestamp")
            ):
                yield row
        except sqlite3.DatabaseError:
            if not self.is_cut_short:
                raise
