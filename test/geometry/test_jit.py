import shutil
import subprocess
import sys

import pytest

from fspc_ros.geometry import jit

_KERNEL = "from fspc_ros.geometry.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def test_a_cached_kernel_follows_a_change_in_another_file(tmp_path):
    (tmp_path / "caller.py").write_text(_KERNEL.format("from callee import one", "call", "one()"))
    for value in (1, 22):
        (tmp_path / "callee.py").write_text(_KERNEL.format("", "one", value))
        program = "import caller; print(caller.call())"
        assert int(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)) == value


@pytest.mark.parametrize("writable_home", [True, False])
def test_kernels_run_from_a_read_only_install(tmp_path, writable_home):
    # A file in the place of each folder stops root too, as permissions would not.
    package = tmp_path / "fspc_ros"
    (package / "geometry").mkdir(parents=True)
    shutil.copy(jit.__file__, package / "geometry")
    for folder in (tmp_path, package, package / "geometry"):
        (folder / "__pycache__").touch()
    (package / "__init__.py").touch()
    home = tmp_path / "home"
    home.mkdir() if writable_home else home.touch()
    (tmp_path / "user.py").write_text(_KERNEL.format("", "one", 1))
    run = subprocess.run(
        [sys.executable, "-c", "import user; print(user.one())"],
        cwd=tmp_path,
        env={"HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert run.stdout == "1\n"
    assert run.stderr.count("NUMBA_CACHE_DIR") == (not writable_home)
    assert bool(list(tmp_path.rglob("*.nbc"))) == writable_home
