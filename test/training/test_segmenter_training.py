import torch

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.segmentation.network import load_network
from fspc_ros.segmentation.segmenter import Segmenter
from fspc_ros.simulation.demo import walk
from fspc_ros.training.segmenter import train_segmenter
from fspc_ros.training.segmenter_scenes import examples_of


def test_training_lowers_the_held_out_loss_and_its_weights_segment(tmp_path):
    examples = [example for scene in range(5) for example in examples_of((1, scene), None)]
    _, before = train_segmenter(examples, 4, 2, torch.device("cpu"), seed=0)
    network, after = train_segmenter(examples, 40, 2, torch.device("cpu"), seed=0)
    assert after["round_1_loss"] < 0.9 * before["round_1_loss"]

    network.save(tmp_path / "segmenter.safetensors", {})
    loaded, xyz = load_network(tmp_path / "segmenter.safetensors"), next(walk()).xyz
    first, second = (Segmenter(SegmentationSettings(), n).split(xyz) for n in (network, loaded))
    assert (first.judgement.patch_states == second.judgement.patch_states).all()
