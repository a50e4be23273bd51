import numpy as np

from fspc_ros.features.categories import load_categories
from fspc_ros.features.encoder import Encoder
from fspc_ros.features.model import SHIPPED
from fspc_ros.segmentation.network import SHIPPED_SEGMENTER, load_network
from fspc_ros.training.categories import train_shipped_categories


def test_the_recipe_makes_layers_that_an_encoder_takes(tmp_path):
    path = tmp_path / "categories.safetensors"
    figures = train_shipped_categories(path, SHIPPED, SHIPPED_SEGMENTER, None, effort=0.006)
    assert figures["accuracy"] > 0.2  # of over 40 groups
    encoder = Encoder(categories=load_categories(path))
    features = encoder.encode([np.random.default_rng(0).random((300, 3))])
    assert np.isclose(np.linalg.norm(features[0, 112:-48]), 1.5, atol=1e-3)
    assert encoder.fingerprint != Encoder().fingerprint


def test_the_shipped_layers_suit_the_shipped_pointnet_and_segmenter():
    shipped = load_categories()
    assert (shipped.pointnet, shipped.segmenter) == (Encoder().checksum, load_network().id)
