"""Torch is the reference for every compiled layer and operation."""

import pickle

import numpy as np
import pytest
import torch

from fspc_ros.features.inputs import CHANNELS, SAMPLES, SIZES
from fspc_ros.features.model import EncoderModel
from fspc_ros.networks.compiled import compiled
from fspc_ros.networks.layers import fold_batch_norm
from fspc_ros.networks.matmul import Affine
from fspc_ros.segmentation.graph import LINK_FEATURES, PART_FEATURES
from fspc_ros.segmentation.gravity import UP_FEATURES
from fspc_ros.segmentation.network import ROUNDS, RoundNet, load_network


@pytest.mark.parametrize("rectified", [False, True])
def test_products_of_any_shape_agree_with_numpy(rectified):
    rng = np.random.default_rng(0)
    for rows, inputs, outputs in [(0, 3, 5), (1, 1, 1), *rng.integers(1, 120, (100, 3))]:
        values = rng.normal(size=(inputs, rows)).T  # Neither contiguous nor float32.
        weights, bias = rng.normal(size=(inputs, outputs)), rng.normal(size=outputs)
        expected = (values @ weights + bias).clip(0 if rectified else -np.inf)
        np.testing.assert_allclose(Affine(weights, bias, rectified)(values), expected, atol=1e-4)


def test_a_product_of_the_wrong_width_is_refused():
    with pytest.raises(ValueError, match="expected 4 columns, but got 8"):
        Affine(np.ones((4, 2)))(np.ones((3, 8)))


@pytest.mark.parametrize("plan", ROUNDS)
@pytest.mark.parametrize("count", [1, 50])
def test_a_round_of_the_segmenter_agrees_with_torch(plan, count):
    torch.manual_seed(count)
    network = RoundNet(plan, 0).requires_grad_(False)
    graph = (
        torch.randn(count, PART_FEATURES),
        torch.randint(count, (count, plan.slots)),
        torch.randn(count, plan.slots, LINK_FEATURES),
    )
    found = compiled(network)(*(tensor.numpy() for tensor in graph))
    for array, tensor in zip(found, network(*graph), strict=True):
        np.testing.assert_allclose(array, tensor.numpy(), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "shape"), [("cells", (3, SAMPLES, CHANNELS)), ("published", (3, 100, 3))]
)
@pytest.mark.parametrize("use_size", [False, True])
def test_an_encoder_agrees_with_torch(name, shape, use_size):
    torch.manual_seed(0)
    model = EncoderModel(name).eval().requires_grad_(False)
    for tensor in (*model.parameters(), model.centre, model.projection):
        tensor += 0.03 * torch.randn_like(tensor)
    inputs, sizes = torch.randn(shape), torch.randn(3, SIZES)
    expected = model(inputs, sizes, use_size).numpy()
    fold_batch_norm(model)
    found = model.compiled()(inputs.numpy(), sizes.numpy(), use_size)
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def test_a_compiled_network_can_be_sent_to_another_process():
    network, features = load_network(), np.ones((2, UP_FEATURES), np.float32)
    assert (pickle.loads(pickle.dumps(network)).up(features) == network.up(features)).all()
