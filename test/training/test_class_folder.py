from fspc_ros.training.class_folder import list_objects


def test_folders_that_differ_only_in_case_are_one_class(tmp_path):
    for folder in ("test/Chair", "train/chair", "train/mug"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1.ply").touch()
    assert [label for _, label in list_objects(tmp_path, ["CHAIR"])] == ["Chair", "Chair"]
