import numpy as np

from fspc_ros.semantics.augmentation import augmented
from fspc_ros.semantics.room import thin


def test_neighbours_are_context_and_never_labelled(rooms):
    tile, _ = thin(rooms.rooms[0], 0.03)
    labels, count = tile.labels.copy(), len(tile.xyz)
    versions = list(augmented(tile, 6, np.random.default_rng(0)))
    assert max(len(version.xyz) for version in versions) > count
    for version in versions:
        np.testing.assert_array_equal(version.labels[:count], labels)
        assert (version.labels[count:] == -1).all()
