"""What a command may write over."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from fspc_ros.cli.outputs.paths import check_replaceable
from fspc_ros.errors import InputError
from fspc_ros.io.files import read_cloud, write_cloud
from fspc_ros.viewer.picture import PICTURE_SUFFIXES, save_figure


@pytest.mark.parametrize("command", ["classify", "segment", "parse", "cluster"])
@pytest.mark.parametrize("suffix", [".ply", ".laz"])
def test_a_glob_after_the_output_option_destroys_no_scan(fspc, command, suffix):
    names = [f"{name}{suffix}" for name in "abc"]
    for name in names:
        write_cloud(name, np.eye(3), fields={"object_id": np.arange(3)})
    before = Path(names[0]).read_bytes()
    for count in (2,) if command == "segment" else (2, 3):
        outcome = fspc(command, "-o", *names[:count])
        assert (outcome.code, "--force" in outcome.err) == (1, True)
    assert "is an input" in fspc(command, names[0], "-o", names[0], "--force").err
    assert Path(names[0]).read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        "train . -o mine.safetensors",
        "retrain . --only encoder",
        "retrain . --only segmenter",
        "parse scan.npy --train --model mine.safetensors",
        "parse scan.npy --report mine.html",
        "cluster scan.npy --picture mine.png",
        "label scan.npy --picture mine.png",
        "evaluate objects . -o mine.html",
        "evaluate active . -o mine.html",
        "evaluate transfer . scan.npy -o mine.html",
        "evaluate points --report mine.html",
        "evaluate segments --report mine.html",
    ],
)
def test_every_command_spares_what_is_not_its_own(fspc, command):
    np.save("scan.npy", np.eye(3))
    models = [f"{name}.safetensors" for name in ("mine", "encoder", "segmenter")]
    files = [Path(name) for name in ("mine.html", "mine.png", *models)]
    for file in files:
        file.write_text("precious")
    outcome = fspc(*command.split())
    assert (outcome.code, "add --force" in outcome.err) == (1, True)
    assert {file.read_text() for file in files} == {"precious"}
    assert "--force" in fspc(*command.split(), "--help").out


@pytest.mark.parametrize("name", ["out.ply", "out.las"])
def test_force_replaces_a_scan_and_our_results_need_none(fspc, scene, name):
    write_cloud(name, np.eye(3))
    Path(name).chmod(0o600)
    assert fspc("segment", scene, "-o", name, "--force").code == 0
    assert fspc("classify", scene, "-o", name).code == 0
    assert "object_id" in read_cloud(name).fields
    assert Path(name).stat().st_mode & 0o777 == 0o600


def test_force_lets_a_map_replace_another_file(fspc, bag):
    Path("map.json").write_text("notes")
    assert fspc("classify", bag, "--map", "map.json").code == 1
    assert Path("map.json").read_text() == "notes"
    assert fspc("classify", bag, "--map", "map.json", "--force").code == 0
    assert "objects" in Path("map.json").read_text()


@pytest.mark.parametrize("suffix", PICTURE_SUFFIXES)
def test_our_pictures_are_told_from_others(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    Figure((1, 1)).savefig(path)
    with pytest.raises(InputError, match="--force"):
        check_replaceable([path], force=False)
    save_figure(path, Figure((1, 1)))
    check_replaceable([path], force=False)


def test_a_report_is_replaced_and_a_labeller_only_by_force(fspc):
    xyz = np.random.default_rng(0).random((2000, 3)) * (1, 1, 0.01)
    write_cloud("a.ply", xyz, fields={"label": (xyz[:, 0] > 0.5).astype(int)})
    command = ("parse", "a.ply", "--train", "--trees", 2, "--report", "r.html", "--model")
    assert fspc(*command, "first").code == 0
    assert fspc(*command, "second").code == 0
    assert fspc(*command, "second").code == 1
    assert fspc(*command, "second", "--force").code == 0
