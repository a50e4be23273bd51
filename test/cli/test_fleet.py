"""Real Dask clusters, on loopback."""

import logging
import os
from pathlib import Path

import psutil
import pytest

from fspc_ros.cli.fleet.spread import spread
from fspc_ros.errors import InputError

distributed = pytest.importorskip("distributed", reason="needs the `fleet` extra")


@pytest.fixture
def sources(fspc, tmp_path):
    for name in "abcd":
        (tmp_path / name).write_text(name)
    return [tmp_path / name for name in "abcd"]


@pytest.fixture
def scheduler():
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp://", **local
    ) as cluster:
        yield cluster.scheduler_address


def listening(process):
    return [c.laddr for c in process.net_connections() if c.status == psutil.CONN_LISTEN]


def test_two_jobs_give_what_one_process_gives(fspc, scene, bag):
    fspc("teach", "thing", scene, "--object", 1)
    alone = fspc("classify", bag, scene, "--json")
    assert len(alone.records) == 7
    assert fspc("classify", bag, scene, "--json", "--jobs", 2).records == alone.records


def test_a_lost_worker_is_survived_and_only_dasks_own_ports_are_open(sources):
    def work(source):
        if source.name == "b" and not source.with_suffix(".died").exists():
            source.with_suffix(".died").touch()
            os._exit(1)
        yield {
            "text": source.read_text(),
            "ports": [c.status for c in psutil.Process().net_connections()].count("LISTEN"),
        }

    before, environment = set(listening(psutil.Process())), dict(os.environ)
    records = spread(work, sources, jobs=2)
    first = next(records)
    opened = set(listening(psutil.Process())) - before
    assert [address.ip for address in opened] == ["127.0.0.1"] * 3  # a scheduler and two nannies
    assert [first, *records] == [{"text": name, "ports": 1} for name in "abcd"]
    assert sources[1].with_suffix(".died").exists()
    assert os.environ == environment


def test_an_interrupted_run_resumes_unless_something_changed(sources, scheduler, caplog):
    def work(source):
        with source.with_name("runs").open("a") as runs:
            runs.write(source.name)
        logging.getLogger("fspc_ros.test").warning(f"about {source.name}")
        if source.name == "c":
            raise InputError("bad")
        yield {"text": source.read_text()}

    def run(count, depends_on):
        Path("runs").write_text("")
        records = spread(work, sources, scheduler=scheduler, depends_on=depends_on)
        taken = [record for _, record in zip(range(count), records, strict=False)]
        records.close()
        return taken, "".join(sorted(Path("runs").read_text()))

    assert run(4, "bank 1")[1] == "abcd"
    assert run(4, "bank 2")[1] == "abcd"
    sources[0].write_text("edited")
    caplog.clear()
    records, ran = run(5, "bank 1")
    assert ran == "ac"
    assert [r.get("text") or r["error"] for r in records] == ["edited", "b", "bad", "d"]
    assert "resuming: 2 of 4" in caplog.text and "about b" in caplog.text
    assert run(5, "bank 1")[1] == "abcd"
