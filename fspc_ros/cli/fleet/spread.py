"""Spreads the inputs of a command over Dask, with the results that one process would give.

Each finished input is kept in a journal until the whole run is done, so the same command, run
again after an interruption, takes up where it stopped.
"""

import gzip
import hashlib
import json
import logging
import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from fspc_ros import __version__
from fspc_ros.cli.batch import failure_text
from fspc_ros.cli.console import JsonRecord
from fspc_ros.io.files import writing

Work = Callable[[Path], Iterable[JsonRecord]]

_log = logging.getLogger(__name__)
# On a worker with several threads: each source already uses every core that the worker has.
_ONE_AT_A_TIME = threading.Lock()


def spread(
    work: Work,
    sources: Sequence[Path],
    jobs: int = 1,
    scheduler: str | None = None,
    depends_on: object = None,
    threads: int | None = None,
) -> Iterator[JsonRecord]:
    """The JSON records that `work` yields for each source, in the sources' order.

    A source that fails gives a last record with `source` and `error`, and the others go on.
    `work` must pickle, and paths must be absolute, as a cluster has its own working folder. The
    `repr` of `depends_on` holds all else that decides the results.
    `threads` is the total for the local workers, by default one a core.
    """
    if scheduler is None and min(jobs, len(sources)) <= 1:
        for source in sources:
            yield from _attempt(work, source)
        return
    from fspc_ros.cli.fleet.client import connect

    journal = _Journal(sources, depends_on)
    if done := sum(journal.entry(source).exists() for source in sources):
        _log.warning(f"resuming: {done} of {len(sources)} inputs are done")
    with connect(min(jobs, len(sources)), scheduler, threads) as client:
        yield from _gather(client, work, sources, journal)
    shutil.rmtree(journal.folder, ignore_errors=True)


def fingerprint(path: Path | None) -> list[tuple[str, int, int]]:
    """The name, size and time of a file, or of each file in a bag's folder."""
    try:
        files = [] if path is None else sorted(path.iterdir()) if path.is_dir() else [path]
        return [(str(f.absolute()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
    except OSError:  # It is reported when its turn comes.
        return []


class _Journal:
    def __init__(self, sources: Sequence[Path], depends_on: object) -> None:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
        self.folder = cache / "fspc_ros" / "runs" / _digest(__version__, depends_on, sources)
        self._names = {source: _digest(str(source), fingerprint(source)) for source in sources}

    def entry(self, source: Path) -> Path:
        return self.folder / f"{self._names[source]}.jsonl.gz"


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]


def _attempt(work: Work, source: Path) -> Iterator[JsonRecord]:
    try:
        yield from work(source)
    except BaseException as error:
        yield {"source": str(source), "error": failure_text(source, error)}


def _packed(lines: Iterable[JsonRecord | str]) -> tuple[bool, bytes]:
    """Whether all went well, and the records and warnings as compressed JSON lines."""
    buffer, succeeded = BytesIO(), True
    with gzip.open(buffer, "wt") as file:
        for line in lines:
            succeeded &= isinstance(line, str) or "error" not in line
            print(json.dumps(line), file=file)
    return succeeded, buffer.getvalue()


def _run_on_worker(work: Work, source: Path) -> tuple[bool, bytes]:
    """Warnings travel back too, as nobody reads a worker's log."""
    logger, warnings = logging.getLogger("fspc_ros"), BufferingHandler(capacity=10_000)
    with _ONE_AT_A_TIME:
        logger.addHandler(warnings)
        try:
            texts = (warning.getMessage() for warning in warnings.buffer)
            return _packed(chain(_attempt(work, source), texts))
        finally:
            logger.removeHandler(warnings)


def _gather(
    client: Any, work: Work, sources: Sequence[Path], journal: _Journal
) -> Iterator[JsonRecord]:
    """Journal each result as it comes, and yield them in the order of `sources`."""
    from distributed import KilledWorker, as_completed

    futures = {
        client.submit(_run_on_worker, work, source, pure=False, priority=-turn): source
        for turn, source in enumerate(sources)
        if not journal.entry(source).exists()
    }
    finished, failures = as_completed(futures, loop=client.loop), {}
    for source in sources:
        while source not in failures and not journal.entry(source).exists():
            future = next(finished)
            owner = futures.pop(future)
            try:
                succeeded, packed = future.result()
            except KilledWorker:
                error = f"{owner} killed every worker that tried it: is memory short?"
                succeeded, packed = _packed([{"source": str(owner), "error": error}])
            if succeeded:
                with writing(journal.entry(owner)) as draft:
                    draft.write_bytes(packed)
            else:
                failures[owner] = BytesIO(packed)
        with gzip.open(failures.get(source) or journal.entry(source), "rt") as lines:
            for line in map(json.loads, lines):
                if isinstance(line, str):
                    _log.warning(line)
                else:
                    yield line
