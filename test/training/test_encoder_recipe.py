import numpy as np

from fspc_ros.features.inputs import network_inputs
from fspc_ros.io.models import load_model
from fspc_ros.training import views
from fspc_ros.training.class_folder import is_test, list_objects
from fspc_ros.training.encoder import Checks, Run, fit, starting_model, train_shipped_encoder
from fspc_ros.training.simulated_objects import HELD_OUT_KINDS, SimulatedObjects


def gather(objects, count, held_out=False, seed=0):
    sources = [SimulatedObjects(None, held_out)] * objects
    return views.gather_views(sources, count, network_inputs, 4, seed, jobs=1)


def test_held_out_kinds_are_never_trained_on():
    rng = np.random.default_rng(0)
    trained = {SimulatedObjects(None)(0, rng)[0].split()[-1] for _ in range(1500)}
    tested = {SimulatedObjects(None, held_out=True)(0, rng)[0] for _ in range(200)}
    assert tested == set(HELD_OUT_KINDS)
    assert len(trained) > 100
    assert not trained & tested


def test_training_lowers_the_loss_and_carries_over_to_new_kinds(tmp_path):
    taught, asked = gather(100, 1, True, seed=1), gather(100, 1, True, seed=2)
    run, output = Run(40, 16, 3e-3, device="cpu"), tmp_path / "model.safetensors"
    history = fit(
        starting_model("cells", 0), gather(60, 2), Checks(taught, asked, asked), output, run
    )
    assert history.latest["loss"] < 0.7 * history.curves["loss"][0]
    assert history.latest["accuracy"] > 5 / len(HELD_OUT_KINDS)
    assert load_model(output, "encoder")[1]["training"]["history"]["steps"][-1] == 40


def test_the_seed_decides_the_shipped_recipes_file(tmp_path):
    files = [tmp_path / name for name in "abc"]
    for path, seed in zip(files, (0, 0, 1), strict=True):
        train_shipped_encoder(path, None, effort=0.0002, seed=seed, device="cpu")
    assert files[0].read_bytes() == files[1].read_bytes() != files[2].read_bytes()


def test_classes_may_lie_under_train_and_test(tmp_path):
    for name in ("train/cup/a.xyz", "train/pan/b.xyz", "test/cup/c.xyz"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("0 0 0")
    found = {path.stem: (label, is_test(path, tmp_path)) for path, label in list_objects(tmp_path)}
    assert found == {"a": ("cup", False), "b": ("pan", False), "c": ("cup", True)}
