import numpy as np

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.segmentation.segmenter import Segmenter
from fspc_ros.simulation.demo import walk


def test_the_scene_shows_that_a_camera_is_upside_down():
    segmenter, roll = Segmenter(SegmentationSettings()), np.array([-1, -1, 1], np.float32)
    for frame in walk(4):
        assert segmenter.split(frame.xyz * roll).up @ (frame.up * roll) > 0.99
