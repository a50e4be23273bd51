import numpy as np
from numpy.testing import assert_allclose

from fspc_ros.cli.commands.classify.bag_sample import BagSample
from fspc_ros.io.cloud import Scan


def test_a_bags_points_follow_its_map_from_odom_to_map():
    xyz, map_from_odom = np.array([[1.0, 2.0, 0.5]]), np.eye(4) + 7 * np.eye(4, k=3)
    sample = BagSample(max_range=10)
    sample.add(Scan(xyz, pose=np.eye(4), fixed_frame="odom"), [])
    sample.add(
        Scan(xyz, pose=map_from_odom, fixed_frame="map", other_poses={"odom": np.eye(4)}), []
    )
    assert_allclose(sample.scene([])[0], [[8, 2, 0.5]] * 2)
