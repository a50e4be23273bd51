import torch

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.io.models import save_model
from fspc_ros.networks.trainable import trainable, weights_of
from fspc_ros.segmentation.network import SegmenterNet, load_network
from fspc_ros.segmentation.segmenter import Segmenter
from fspc_ros.simulation.demo import walk
from fspc_ros.training.segmenter import Course, train_rounds
from fspc_ros.training.segmenter_scenes import examples_of


def test_training_lowers_the_held_out_loss_and_its_weights_segment(tmp_path):
    examples = [example for scene in range(4) for example in examples_of((1, scene), None)[:2]]
    torch.manual_seed(0)
    network, cpu = trainable(SegmenterNet()), "cpu"
    before = train_rounds(network, examples, Course(4, 4, 1e-5, 0), cpu, seed=0)
    after = train_rounds(network, examples, Course(4, 30, 5e-3, 0), cpu, seed=0)
    assert after["round_1_loss"] < 0.9 * before["round_1_loss"]

    save_model(tmp_path / "segmenter.safetensors", "segmenter", weights_of(network), {})
    loaded, xyz = load_network(tmp_path / "segmenter.safetensors"), next(walk()).xyz
    first, second = (
        Segmenter(SegmentationSettings(), n).split(xyz)
        for n in (SegmenterNet().load(weights_of(network)), loaded)
    )
    assert (first.part_scores.structure == second.part_scores.structure).all()
    for ours, theirs in zip(first.part_scores.states, second.part_scores.states, strict=True):
        assert (ours[0][ours[1]] == theirs[0][theirs[1]]).all()
