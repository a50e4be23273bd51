import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from fspc_ros.errors import InputError
from fspc_ros.features.encoder import Encoder
from fspc_ros.features.inputs import network_inputs
from fspc_ros.features.model import SHIPPED, load_encoder, save_encoder
from fspc_ros.features.sampling import pack
from fspc_ros.geometry.transforms import about_z
from fspc_ros.networks.trainable import trainable


def distances(a, b):
    return np.linalg.norm(a - b, axis=-1)


def typical_distance(features):
    return np.median(distances(features, np.roll(features, 1, axis=0)))


def test_the_shipped_model_is_small():
    assert SHIPPED.stat().st_size < 5_000_000


def test_five_examples_name_other_objects_of_their_kind(encoder, objects):
    clouds, labels = objects
    features = encoder.encode(clouds)
    nearest = distances(features[30:, None], features[:30]).argmin(axis=1)
    assert np.mean(labels[nearest] == labels[30:]) > 0.8


@pytest.mark.parametrize(
    "change",
    [
        lambda cloud, rng: cloud @ about_z(rng.uniform(0, 7)),
        lambda cloud, rng: cloud.astype(np.float64) + np.array([500_000, 5_400_000, 300]),
        lambda cloud, rng: cloud * (-1, 1, 1),
        lambda cloud, rng: rng.permutation(cloud),
    ],
    ids=["heading", "map position", "mirroring", "order"],
)
def test_features_ignore(encoder, objects, change):
    rng, features = np.random.default_rng(1), encoder.encode(objects[0])
    changed = encoder.encode([change(cloud, rng) for cloud in objects[0]])
    assert np.median(distances(features, changed)) < 0.1 * typical_distance(features)


def test_an_object_is_known_from_a_quarter_of_its_points(encoder, objects):
    clouds = [cloud for cloud in objects[0] if len(cloud) > 500]
    features = encoder.encode(clouds)
    sparse = encoder.encode([cloud[::4] for cloud in clouds])
    assert np.median(distances(features, sparse)) < 0.35 * typical_distance(features)


def test_scale_counts_only_with_use_size(encoder, objects):
    clouds = objects[0][:24]
    tripled = [3 * cloud.astype(np.float64) for cloud in clouds]
    assert distances(encoder.encode(clouds), encoder.encode(tripled)).min() > 0.4
    unsized = encoder.encode(clouds, use_size=False)
    assert np.median(distances(unsized, encoder.encode(tripled, use_size=False))) < 0.02
    assert not unsized[:, -encoder.size_columns :].any()


def test_features_depend_on_neither_the_batch_nor_the_thread(encoder, objects):
    clouds = objects[0] * 3
    with ThreadPoolExecutor(3) as pool:
        alone = np.concatenate(list(pool.map(lambda cloud: encoder.encode([cloud]), clouds)))
    np.testing.assert_allclose(encoder.encode(clouds), alone, atol=1e-4)


def test_folding_batch_norm_changes_nothing(encoder, objects):
    clouds, model = objects[0][:8], trainable(load_encoder(SHIPPED)[0])
    with torch.no_grad():
        expected = model(*map(torch.from_numpy, network_inputs(*pack(clouds))), use_size=True)
    np.testing.assert_allclose(encoder.encode(clouds)[:, : model.dimension], expected, atol=1e-4)


def test_degenerate_objects_give_finite_features(encoder):
    rng = np.random.default_rng(0)
    clouds = [np.ones((1, 3)), np.ones((2000, 3))]
    for _ in range(200):
        cloud = rng.normal(size=(rng.choice([1, 2, 3, 5, 40, 1500]), 3))
        clouds.append(cloud * rng.choice([0, 1e-30, 1e-7, 1e-3, 1, 1e4, 1e10], 3))
    for use_size in (True, False):
        assert np.isfinite(encoder.encode(clouds, use_size)).all()


def test_non_finite_points_are_ignored(encoder, objects):
    cloud = objects[0][0]
    holed = np.insert(cloud, [0, 7, 7], [[np.nan] * 3, [0, np.inf, 0], [3e38, 0, 0]], axis=0)
    np.testing.assert_array_equal(encoder.encode([holed]), encoder.encode([cloud]))


@pytest.mark.parametrize(
    ("cloud", "message"),
    [
        (np.zeros((0, 3)), "object 300 has no finite points"),
        (np.full((9, 3), np.nan), "object 300 has no finite points"),
        (np.zeros((9, 4)), r"object 300 has shape \(9, 4\)"),
    ],
)
def test_unusable_objects_are_named(encoder, cloud, message):
    with pytest.raises(InputError, match=message):
        encoder.encode([np.eye(3)] * 300 + [cloud])


def test_no_objects_give_no_rows(encoder):
    assert encoder.encode([]).shape == (0, encoder.dimension)


def test_reference_objects_are_closest_within_their_class(encoder):
    features, classes = encoder.reference()
    gaps = distances(features[:200, None], features[200:])
    assert np.mean(classes[200:][gaps.argmin(axis=1)] == classes[:200]) > 0.6


def test_the_fingerprint_follows_the_weights_and_not_the_path(encoder, tmp_path):
    path = shutil.copy(SHIPPED, tmp_path / "copy.safetensors")
    assert Encoder(path).fingerprint == encoder.fingerprint
    model, reference = load_encoder(path)
    weights = model.weights | {"centre": model.centre + 1}
    save_encoder(path, model, weights, reference, {})
    assert Encoder(path).fingerprint != encoder.fingerprint


def test_the_gpus_half_precision_path_agrees_on_torchs_cpu(encoder, objects):
    clouds, halved = objects[0][:4], Encoder(device="cpu")
    halved.device = "cpu:0"  # Any name but "cpu" goes through torch.
    assert np.linalg.norm(halved.encode(clouds) - encoder.encode(clouds), axis=1).max() < 0.02
    assert halved.device == "cpu:0"
