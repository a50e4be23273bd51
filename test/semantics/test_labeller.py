import numpy as np
import pytest
import torch

from fspc_ros import FewShotClassifier, PointLabeller
from fspc_ros.errors import InputError
from fspc_ros.io.models import load_model, save_model
from fspc_ros.semantics.dataset import Dataset
from fspc_ros.semantics.labeller import MODEL_KIND
from fspc_ros.semantics.methods import block_network
from fspc_ros.semantics.room import checked_room

FLOOR, WALL, CHAIR = 0, 1, 5
NETWORKS = ("pointnet", "dgcnn", "dgpointnet")
QUICK = {"trees": 5, "steps": 1, "batch": 2, "device": "cpu"}


def corner(count=1500, side=0.9):
    """A floor of class 7 and a wall of class 40."""
    xyz = np.random.default_rng(0).random((count, 3)) * side
    is_wall = np.arange(count) % 2
    xyz[np.arange(count), 2 - is_wall] = 0
    return xyz, np.where(is_wall, 40, 7)


def test_the_default_labels_an_unseen_room(labeller, rooms):
    room = rooms.rooms[0]
    predicted = labeller.predict(room.xyz)
    assert (predicted[room.labels == WALL] == WALL).mean() > 0.6
    assert (predicted[room.labels >= CHAIR] >= CHAIR).mean() > 0.7  # furniture
    assert (predicted[room.labels == FLOOR] == FLOOR).mean() > 0.9


def test_a_few_labels_are_enough(rooms):
    room = rooms.rooms[0]
    sparse = np.where(np.arange(len(room.xyz)) % 100, -1, room.labels)
    predicted = PointLabeller(trees=15).fit([room.xyz], [sparse]).predict(room.xyz)
    assert (predicted == room.labels).mean() > 0.8


def test_place_and_heading_do_not_matter(labeller, rooms):
    xyz = rooms.rooms[0].xyz
    moved = xyz[:, [1, 0, 2]] * [1, -1, 1] + [512_345.0, 6_123_456.0, 250.0]
    assert (labeller.predict(moved) == labeller.predict(xyz)).mean() > 0.85


def test_a_scan_on_its_side_is_stood_up(labeller, rooms):
    xyz = rooms.rooms[0].xyz
    lying = labeller.parse(xyz[:, [0, 2, 1]] * [1, 1, -1], up=(0, 1, 0))
    assert (lying.labels == labeller.predict(xyz)).mean() > 0.98


def test_missing_points_keep_their_place(labeller, rooms):
    image = rooms.rooms[0].xyz[:10_000].reshape(100, 100, 3).copy()
    image[3, 4], image[5, 6, 0] = np.nan, np.inf
    assert np.argwhere(labeller.predict(image) < 0).tolist() == [[3, 4], [5, 6]]


@pytest.mark.parametrize("count", [0, 1, 5])
def test_a_scan_of_next_to_nothing_is_no_fault(labeller, count):
    parsed = labeller.parse(np.arange(3.0 * count).reshape(count, 3))
    assert len(parsed.labels) == len(parsed.instances) == len(parsed.confidence) == count


def test_a_scan_in_millimetres_is_refused(labeller, rooms):
    with pytest.raises(InputError, match="check its unit"):
        labeller.predict(rooms.rooms[0].xyz * 1000)


def test_an_instance_has_one_class(labeller, rooms):
    parsed = labeller.parse(rooms.rooms[0].xyz)
    pairs = np.unique(np.c_[parsed.instances, parsed.labels], axis=0)
    assert pairs[:, 0].tolist() == list(range(len(pairs)))
    assert len(pairs) > len(np.unique(parsed.labels))


# In `patches`, the forest that sees colour has only 55% of the vote, and here shape votes against
# it. That margin is within the noise of 10 trees, so it gets 50: still half of the default.
@pytest.mark.parametrize(("method", "trees"), [("patches", 50), ("forest", 10)])
def test_colour_is_used_but_not_needed(method, trees):
    xyz, labels = corner(6000, 2.0)
    labels[(labels == 40) & (xyz[:, 0] % 0.96 < 0.48)] = 41  # stripes of paint on the wall
    colors = np.where(labels[:, None] == 41, (200, 30, 30), (230, 230, 230))
    labeller = PointLabeller(method, trees=trees).fit([xyz], [labels], [colors])
    repainted = np.where(labels[:, None] == 40, (200, 30, 30), (230, 230, 230))
    assert (labeller.predict(xyz, repainted)[labels == 40] == 41).mean() > 0.6
    assert ((labeller.predict(xyz) == 7) == (labels == 7)).mean() > 0.9


@pytest.mark.parametrize("method", ["patches", "forest", *NETWORKS])
def test_a_saved_model_labels_alike(method, tmp_path, monkeypatch):
    monkeypatch.setattr(block_network, "BLOCK_POINTS", 32)
    xyz, labels = corner(200, 0.3)
    labeller = PointLabeller(method, **QUICK).fit([xyz], [labels])
    labeller.save(tmp_path / "model")
    before, after = labeller.parse(xyz), PointLabeller.load(tmp_path / "model", "cpu").parse(xyz)
    assert after.names == {7: "7", 40: "40"}
    np.testing.assert_array_equal(after.labels, before.labels)
    np.testing.assert_allclose(after.confidence, before.confidence)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_network_learns_and_keeps_its_curves(device, monkeypatch):
    monkeypatch.setattr(block_network, "BLOCK_POINTS", 32)
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    room = checked_room(*corner())
    labeller = PointLabeller("dgcnn", device, steps=80, batch=4)
    curves = labeller.fit_dataset(Dataset([room], {}), [room]).learner.history.curves
    assert (labeller.predict(room.xyz) == room.labels).mean() > 0.9
    for side in ("training", "validation"):
        assert curves[f"{side} loss"][-1] < curves[f"{side} loss"][0]
        assert curves[f"{side} accuracy"][-1] >= curves[f"{side} IoU"][-1] > 0.8


def test_a_model_without_its_segmenter_is_refused(labeller, tmp_path):
    labeller.save(tmp_path / "model")
    tensors, metadata = load_model(tmp_path / "model", MODEL_KIND)
    kept = {name: each for name, each in tensors.items() if not name.startswith("segmenter/")}
    save_model(tmp_path / "model", MODEL_KIND, kept, metadata)
    with pytest.raises(InputError, match="train it again"):
        PointLabeller.load(tmp_path / "model")


def test_damaged_trees_are_refused(labeller, tmp_path):
    labeller.save(tmp_path / "model")
    tensors, metadata = load_model(tmp_path / "model", MODEL_KIND)
    tensors["plain/targets"] = tensors["plain/targets"] + 10**6
    save_model(tmp_path / "model", MODEL_KIND, tensors, metadata)
    with pytest.raises(InputError, match="damaged"):
        PointLabeller.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("scans", "labels", "message"),
    [
        ([np.zeros((4, 3))], [np.zeros(3)], "4 points came with 3 labels"),
        ([np.zeros((4, 2))], [np.zeros(4)], r"\(N, 3\)"),
        ([np.zeros((4, 3))], [np.full(4, -1)], "no point has a label"),
        ([np.zeros((4, 3))], [np.full(4, 0.5)], "whole numbers"),
        ([np.zeros((4, 3))], [["wall"] * 4], "whole numbers"),
        ([np.zeros((4, 3))], [], "each scan needs"),
        ([corner()[0]], [np.arange(1500)], "over the limit"),
        ([corner()[0] * 1000], [corner()[1]], "check its unit"),
    ],
)
def test_bad_training_data_is_explained(scans, labels, message):
    with pytest.raises(InputError, match=message):
        PointLabeller().fit(scans, labels)


def test_an_unfitted_labeller_says_so():
    with pytest.raises(InputError, match="learned nothing"):
        PointLabeller().predict(np.zeros((4, 3)))


def test_without_training_there_are_structure_and_the_taught_classes(rooms, monkeypatch):
    # Fragments beside an object would join its instance, without being part of the object.
    monkeypatch.setattr("fspc_ros.semantics.instances._MIN_POINTS", 0)
    room = rooms.rooms[0]
    parsed = PointLabeller.untrained().parse(room.xyz)
    for label, name in ((FLOOR, "floor"), (WALL, "wall")):
        assert np.mean([parsed.names[n] == name for n in parsed.labels[room.labels == label]]) > 0.7

    largest = np.bincount(parsed.instances[parsed.labels == 0]).argmax()
    thing = parsed.instances == largest
    classifier = FewShotClassifier().fit([room.xyz[thing]], ["the big one"])
    taught = PointLabeller.untrained(classifier).parse(room.xyz)
    assert {taught.names[n] for n in taught.labels[thing]} == {"the big one"}
