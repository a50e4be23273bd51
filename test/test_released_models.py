"""Models of format 1, as the released code wrote them, still give the same results."""

import json
from pathlib import Path

import numpy as np
import pytest

from fspc_ros import PointLabeller
from fspc_ros.features.encoder import Encoder
from fspc_ros.io.models import save_model

RELEASED = Path(__file__).parent / "released"


def test_an_encoder_gives_the_features_that_it_gave():
    clouds = [np.random.default_rng(i).random((500, 3)) * (1, 0.5, 0.2 + i) for i in range(4)]
    features = Encoder(RELEASED / "encoder_1.safetensors", device="cpu").encode(clouds)
    # It is the shipped PointNet, so it has gained the categories between its shape and its size.
    features = np.delete(features, np.s_[112:-48], axis=1)
    np.testing.assert_allclose(features, np.load(RELEASED / "encoder_1_features.npy"), atol=1e-3)


@pytest.mark.parametrize("method", ["forest", "patches"])
def test_a_labeller_knows_what_it_learned(method):
    rng = np.random.default_rng(1)
    floor, wall, table = rng.random((3, 3000, 3)) * [[(3, 3, 0)], [(3, 0, 2)], [(1, 1, 0)]]
    xyz = np.vstack([floor, wall, table + np.array([1, 1, 0.7])]) + rng.normal(0, 0.003, (9000, 3))
    found = PointLabeller.load(RELEASED / f"{method}_1.safetensors").predict(xyz)
    assert (found == np.repeat([2, 5, 9], 3000)).mean() > 0.99  # The release had 0.996.


def test_a_labellers_network_keeps_its_tensors(tmp_path):
    stored = json.loads((RELEASED / "dgpointnet_1.json").read_text())
    tensors = {name: np.ones(shape, np.float32) for name, shape in stored["shapes"].items()}
    save_model(tmp_path / "model", "point labeller", tensors, stored["metadata"])
    assert list(PointLabeller.load(tmp_path / "model", "cpu").names) == [2, 5, 9]
