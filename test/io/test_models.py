import numpy as np
import pytest
import safetensors.numpy

from fspc_ros.errors import InputError
from fspc_ros.io import models
from fspc_ros.io.models import load_model, save_model


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "new" / "model.safetensors"
    tensors = {"turned": np.arange(6.0).reshape(2, 3).T, "count": np.array(7)}
    save_model(path, "encoder", tensors, {"names": ["é", "b"]})
    return path


def test_what_is_saved_is_loaded(path):
    tensors, metadata = load_model(path, "encoder")
    assert tensors["turned"].tolist() == [[0, 3], [1, 4], [2, 5]]
    assert tensors["count"].tolist() == 7
    assert metadata == {"names": ["é", "b"]}
    assert list(path.parent.iterdir()) == [path]


def test_another_kind_is_refused(path):
    with pytest.raises(InputError, match="kind 'encoder', not 'segmenter'"):
        load_model(path, "segmenter")


def test_a_newer_format_is_refused(path, monkeypatch):
    monkeypatch.setattr(models, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match=r"model format 1.*upgrade"):
        load_model(path, "encoder")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "no model file"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "not a readable safetensors"),
        (lambda path: path.write_bytes(b"PK\x03\x04 a torch pickle"), "not a readable safetensors"),
        (
            lambda path: safetensors.numpy.save_file({"a": np.ones(1)}, path),
            "not an fspc_ros model",
        ),
    ],
)
def test_other_files_are_refused_with_the_cause(path, damage, message):
    damage(path)
    with pytest.raises(InputError, match=message):
        load_model(path, "encoder")


@pytest.mark.parametrize("header", ["{", "[]", "{}", '{"version": "1"}', '{"version": 1}'])
def test_a_damaged_header_is_named(path, header):
    safetensors.numpy.save_file({"a": np.ones(1)}, path, {"fspc_ros": header})
    with pytest.raises(InputError, match="damaged header"):
        load_model(path, "encoder")
