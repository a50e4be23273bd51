import pytest

from fspc_ros import FewShotClassifier, Pipeline
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.errors import InputError


def test_a_preset_beside_settings_is_never_ignored():
    classifier, lidar = FewShotClassifier(), SegmentationSettings(preset="lidar", max_range=20)
    assert Pipeline(classifier).segmenter.settings.preset == "room"
    assert Pipeline(classifier, settings=lidar).segmenter.settings == lidar
    assert Pipeline(classifier, "lidar", lidar).segmenter.settings == lidar
    with pytest.raises(InputError, match=r"SegmentationSettings\(preset='lidar'"):
        Pipeline(classifier, "lidar", SegmentationSettings(max_range=20))
