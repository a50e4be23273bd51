import json

import numpy as np
import pytest

from fspc_ros.errors import InputError
from fspc_ros.io.files import write_cloud
from fspc_ros.semantics.dataset import read_dataset

XYZ = np.arange(12.0).reshape(4, 3)


def s3dis_room(folder, *objects):
    (folder / "Annotations").mkdir(parents=True)
    (folder / f"{folder.name}.txt").write_text("0 0 0 1 2 3\n")
    for x, name in enumerate(objects):
        (folder / "Annotations" / f"{name}.txt").write_text(
            f"{x}.5 0 1 10 20 {x}\n{x}.5 1 1 9 9 9\n"
        )


def names_of(dataset, index):
    return [dataset.names.get(label) for label in dataset.rooms[index].labels]


def test_s3dis_rooms_share_their_class_numbers(tmp_path):
    s3dis_room(tmp_path / "Area_1" / "office_1", "chair_1", "chair_2", "wall_1")
    s3dis_room(tmp_path / "Area_2" / "office_1", "wall_1", "white_board_1")
    (tmp_path / "ReadMe.txt").write_text("Not a cloud.")
    dataset = read_dataset([tmp_path])
    assert names_of(dataset, 0) == ["chair"] * 4 + ["wall"] * 2
    assert names_of(dataset, 1) == ["wall"] * 2 + ["white_board"] * 2
    assert len(dataset.names) == 3
    assert dataset.rooms[0].instances.tolist() == [0, 0, 1, 1, 2, 2]
    assert dataset.rooms[0].colors[2].tolist() == [10, 20, 1]


def test_rooms_are_found_as_any_other_input_is(tmp_path):
    for name in ("room10.txt", "room2.txt"):
        (tmp_path / name).write_text("x y z label\n0 0 0 4\n")
    (tmp_path / "loop").symlink_to(tmp_path)
    rooms = read_dataset([tmp_path, tmp_path / "room2.txt"]).rooms
    assert [(room.name, *room.labels) for room in rooms] == [("room2.txt", 4), ("room10.txt", 4)]


def test_cloudcompare_s_fields_are_found_and_nan_is_unlabelled(tmp_path):
    write_cloud(tmp_path / "a.ply", XYZ, fields={"scalar_Label": np.float32([3, np.nan, 0, 3])})
    assert read_dataset([tmp_path]).rooms[0].labels.tolist() == [3, -1, 0, 3]


def test_las_codes_are_kept_and_zero_is_unlabelled(tmp_path):
    blank = np.zeros((4, 3))
    write_cloud(tmp_path / "a.las", XYZ, blank, {"classification": np.uint8([0, 2, 6, 2])})
    dataset = read_dataset([tmp_path / "a.las"])
    assert dataset.rooms[0].labels.tolist() == [-1, 2, 6, 2]
    assert dataset.names == {2: "2", 6: "6"}
    assert dataset.rooms[0].colors is None


def test_legends_match_classes_by_name(tmp_path):
    for name, legend in (("a.ply", {0: "floor", 1: "sofa"}), ("b.ply", {0: " sofa ", 1: "lamp"})):
        write_cloud(tmp_path / name, XYZ, fields={"label": np.int32([0, 0, 1, 1])})
        (tmp_path / f"{name}.classes.json").write_text(json.dumps({"label": legend}), "utf-8-sig")
    dataset = read_dataset([tmp_path])
    assert (
        names_of(dataset, 0) + names_of(dataset, 1) == ["floor"] * 2 + ["sofa"] * 4 + ["lamp"] * 2
    )


def test_mistakes_name_their_cause(tmp_path):
    with pytest.raises(InputError, match="neither cloud files nor S3DIS rooms"):
        read_dataset([tmp_path])
    write_cloud(tmp_path / "a.ply", XYZ, fields={"kind": np.float32([0, 0.5, 1, 1])})
    with pytest.raises(InputError, match="no field 'label'; it has: kind"):
        read_dataset([tmp_path], "label")
    with pytest.raises(InputError, match=r"a\.ply.*whole numbers"):
        read_dataset([tmp_path], "kind")
