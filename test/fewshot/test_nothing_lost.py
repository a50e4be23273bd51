"""The bank under kills, full disks, missing permissions, damage and a second process."""

import itertools
import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.bank.file import BankError
from fspc_ros.fewshot.bank.schema import FORMAT_VERSION

NOBODY = 65534


def cloud(seed):
    return np.random.default_rng(seed).random((600, 3), np.float32)


def kill_while_teaching(path, kills):
    """Prints each acknowledged exemplar's id and seed, and "torn" after a kill inside a write."""
    rng = np.random.default_rng(0)
    for kill in range(kills):
        started, starting = os.pipe()
        if (child := os.fork()) == 0:
            bank, begun = Bank(path), time.monotonic()
            for seed in itertools.count(10_000 * kill):
                first, _ = bank.add(f"class {seed % 7}", [cloud(seed), cloud(seed)[::-1]])
                os.write(1, f"{first} {seed}\n".encode())
                if seed == 10_000 * kill:
                    os.write(starting, str(time.monotonic() - begun).encode())
        os.close(starting)
        lesson_seconds = float(os.read(started, 100))
        os.close(started)
        # Not a fixed time: the kills are to hit every stage of a later lesson, on any disk.
        time.sleep(rng.uniform(0, 2 * lesson_seconds))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        if Path(f"{path}-journal").exists():
            os.write(1, b"torn\n")


def test_200_kills_during_teaching_lose_no_acknowledged_exemplar(bank):
    # In a fresh interpreter, which has no threads and little memory, so forks are safe and cheap.
    run = subprocess.run([sys.executable, __file__, bank.path], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    lines = run.stdout.splitlines()
    acknowledged = [map(int, line.split()) for line in lines if line != "torn"]
    assert len(acknowledged) >= 200 and "torn" in lines
    survivor = Bank(bank.path)
    labels = {exemplar.id: exemplar.label for exemplar in survivor.exemplars()}
    for number, seed in acknowledged:
        assert labels[number] == f"class {seed % 7}"
        np.testing.assert_array_equal(survivor.points(number), cloud(seed))
    assert len(labels) % 2 == 0, "a request was stored by half"


def test_a_full_disk_refuses_and_the_bank_goes_on(bank):
    bank.add("mug", [cloud(0)])
    before, limits = bank.path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before), limits[1]))
    try:
        with pytest.raises(BankError, match="disk is full"):
            bank.add("cup", [cloud(seed) for seed in range(1, 9)])
        assert bank.counts() == {"mug": 1}
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert bank.path.read_bytes() == before
    bank.add("cup", [cloud(1)])
    assert bank.counts() == {"cup": 1, "mug": 1}


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o444, 0o777), (0o666, 0o555)])
def test_a_read_only_bank_refuses_and_keeps_serving(file_mode, folder_mode):
    with TemporaryDirectory() as folder:  # pytest's own is closed to other users
        path = Path(folder, "bank.db")
        Bank(path).add("mug", [cloud(0)])
        before, user = path.read_bytes(), os.geteuid()
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)
        os.seteuid(user or NOBODY)  # permissions do not bind root
        try:
            bank = Bank(path)
            with pytest.raises(BankError, match="read-only"):
                bank.add("cup", [cloud(1)])
            assert bank.counts() == {"mug": 1}
        finally:
            os.seteuid(user)
        assert path.read_bytes() == before


def newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE messages (data BLOB)")


def scrambled(path):
    data = bytearray(path.read_bytes())
    data[4096:12288] = np.random.default_rng(0).bytes(8192)
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (newer, "newer format"),
        (foreign, "not an fspc bank"),
        (scrambled, "corrupt"),
        (lambda path: path.write_text("chair,table\n" * 50), "not an fspc bank"),
        (lambda path: path.write_text("x"), "not an fspc bank"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "corrupt"),
    ],
)
def test_a_damaged_or_newer_bank_is_refused_by_name_and_left_untouched(bank, damage, cause):
    bank.add("mug", [cloud(seed) for seed in range(9)])
    damage(bank.path)
    before = bank.path.read_bytes()
    for attempt in (lambda: Bank(bank.path), lambda: bank.add("cup", [cloud(10)])):
        with pytest.raises(BankError, match=cause) as refusal:
            attempt()
        assert str(bank.path) in str(refusal.value)
    assert bank.path.read_bytes() == before


def test_a_flipped_bit_in_the_points_is_noticed(bank):
    (number,) = bank.add("mug", [cloud(0)])
    data = bytearray(bank.path.read_bytes())
    data[data.index(cloud(0)[500].tobytes())] ^= 1
    bank.path.write_bytes(data)
    with pytest.raises(BankError, match="points are damaged"):
        bank.points(number)


def test_two_processes_teach_one_bank_at_once(bank):
    script = (
        "import sys, numpy as np; from fspc_ros.fewshot.bank import Bank; "
        "bank = Bank(sys.argv[1]); print(flush=True); "
        "[bank.add('theirs', [np.random.rand(50, 3)]) for _ in range(40)]"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, bank.path], stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        for seed in range(40):
            bank.add("ours", [cloud(seed)])
    assert (other.returncode, bank.counts()) == (0, {"ours": 40, "theirs": 40})


def test_a_backup_made_during_teaching_is_whole(bank, tmp_path):
    bank.add("mug", [cloud(0), cloud(1)])
    with ThreadPoolExecutor(1) as pool:
        lessons = [pool.submit(bank.add, "mug", [cloud(n), cloud(n + 1)]) for n in range(2, 40, 2)]
        for lesson in lessons[::3]:
            lesson.result()
            count = bank.export(tmp_path / "backup.db", force=True)
            backup = Bank(tmp_path / "backup.db")
            assert count % 2 == 0 and len(backup) == count
            np.testing.assert_array_equal(backup.points(count), cloud(count - 1))


def test_an_import_names_the_damaged_bank_and_takes_nothing(bank, tmp_path):
    bank.add("mug", [cloud(1), cloud(0)])
    data = bytearray(bank.path.read_bytes())
    data[data.index(cloud(0)[500].tobytes())] ^= 1
    bank.path.write_bytes(data)
    other = Bank(tmp_path / "other.db")
    with pytest.raises(BankError, match=r"bank\.db is corrupt"):
        other.merge(bank.path)
    assert len(other) == 0


if __name__ == "__main__":
    kill_while_teaching(sys.argv[1], 200)
