import subprocess
import sys

_KERNEL = "from fspc_ros.geometry.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def test_a_cached_kernel_follows_a_change_in_another_file(tmp_path):
    (tmp_path / "caller.py").write_text(_KERNEL.format("from callee import one", "call", "one()"))
    for value in (1, 22):
        (tmp_path / "callee.py").write_text(_KERNEL.format("", "one", value))
        program = "import caller; print(caller.call())"
        assert int(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)) == value
