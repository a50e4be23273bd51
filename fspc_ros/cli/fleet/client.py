"""A Dask client: of the user's cluster, or of a private one on this machine."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from fspc_ros.errors import FspcError

try:
    import dask
    from dask.system import CPU_COUNT
    from distributed import Client, LocalCluster, WorkerPlugin
except ImportError as error:
    raise FspcError("--jobs and --scheduler need Dask: pip install 'fspc_ros[fleet]'") from error

_THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS", "NUMBA")


@contextmanager
def connect(jobs: int, scheduler: str | None, threads: int | None) -> Iterator[Client]:
    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(_local_cluster(jobs, threads))
        try:
            client = stack.enter_context(Client(cluster, set_as_default=False))
        except (OSError, ValueError) as error:
            raise FspcError(f"cannot reach the Dask scheduler {scheduler}: {error}") from error
        yield client


class _Quiet(WorkerPlugin):
    def setup(self, worker: Any) -> None:
        worker.http_server.stop()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the client, which stops us.


@contextmanager
def _restoring_environment() -> Iterator[None]:
    """Dask hands variables to its workers by setting ours, and Numba refuses a changed count."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _local_cluster(jobs: int, threads: int | None) -> Iterator[LocalCluster]:
    """On loopback, under keys of its own: whoever can talk to a worker can run code in it."""
    share = max(1, (threads or CPU_COUNT) // jobs)
    settings = {
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.worker.profile.enabled": False,
        "distributed.nanny.pre-spawn-environ": {
            f"{v}_NUM_THREADS": share for v in _THREAD_VARIABLES
        },
    }
    with (
        _restoring_environment(),
        dask.config.set(settings),
        LocalCluster(
            n_workers=jobs,
            threads_per_worker=1,
            host="127.0.0.1",
            security=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            plugins=(_Quiet(),),
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        cluster.scheduler.http_server.stop()  # Dask opens it even without a dashboard.
        yield cluster
