import subprocess
import sys

import pytest

from fspc_ros.errors import InputError
from fspc_ros.io.files import reading, writing

HALF_A_SAVE = """
import sys, pathlib
from fspc_ros.io.files import writing
with writing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


def save(path, text):
    with writing(path) as draft:
        draft.write_text(text)


def test_the_next_save_removes_a_killed_ones_draft_but_no_live_one(tmp_path):
    (tmp_path / ".fspc-settings").mkdir()
    save(tmp_path / "a", "old")
    command = [sys.executable, "-c", HALF_A_SAVE, tmp_path / "a"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as saver:
        saver.stdout.readline()
        save(tmp_path / "b", "other")
        assert [path.read_text() for path in tmp_path.glob(".fspc-*/a")] == ["half"]
        saver.kill()
    save(tmp_path / "b", "other")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".fspc-settings", "a", "b"]
    assert (tmp_path / "a").read_text() == "old"


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    save(tmp_path / "a", "old")
    (tmp_path / "a").chmod(0o640)
    (tmp_path / "link").symlink_to("a")
    save(tmp_path / "link", "new")
    assert ((tmp_path / "a").read_text(), (tmp_path / "a").stat().st_mode & 0o777) == ("new", 0o640)


def test_a_panic_is_an_inputs_failure_and_control_c_is_not(tmp_path):
    with pytest.raises(InputError, match="divide by zero"), reading(tmp_path):
        raise type("PanicException", (BaseException,), {})("attempt to divide by zero")
    with pytest.raises(KeyboardInterrupt), reading(tmp_path):
        raise KeyboardInterrupt
