import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fspc_ros import FewShotClassifier, Pipeline, segment
from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.errors import InputError
from fspc_ros.evaluation.points.segments import (
    SIMULATED_NAMES,
    UNSCORED,
    Tally,
    simulated_scans,
    tally,
    true_objects,
)
from fspc_ros.segmentation.merging import merge_groups
from fspc_ros.segmentation.segmenter import Segmenter
from fspc_ros.simulation import sensors
from fspc_ros.simulation.buildings import building
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.demo import demo_scene, walk
from fspc_ros.simulation.imaging.depth_noise import CameraModel
from fspc_ros.simulation.imaging.raster import look_at
from fspc_ros.simulation.labels import CLASSES
from fspc_ros.simulation.mesh import box
from fspc_ros.simulation.scene import Scene


@pytest.fixture(scope="module")
def view():
    return next(walk())


@pytest.fixture(scope="module")
def scan():
    return sensors.fused_scan(demo_scene(), np.random.default_rng(0), handheld=False)


@pytest.fixture(scope="module")
def cases():
    return list(simulated_scans(6, seed=5))


def agreement(first, second):
    """The share of the first's larger objects that the second has too."""
    first = np.where((np.bincount(first.ravel() + 1) < 300)[first + 1], UNSCORED, first)
    score = tally(first, second)
    assert score.objects
    return score.hits / score.objects


@pytest.mark.parametrize(
    ("sensor", "least_f1"),
    [("depth frame", 70), ("LiDAR sweep", 60), ("registered scan", 65), ("tabletop frame", 75)],
)
def test_objects_and_up_are_found_for_every_sensor(cases, sensor, least_f1):
    total = Tally()
    for _, preset, room in (case for case in cases if case[0] == sensor):
        total += tally(true_objects(room, SIMULATED_NAMES), segment(room.xyz, preset))
    assert total.cells()[2] > least_f1


def test_stacked_and_touching_boxes_come_apart():
    parts = [
        ("table", box(1.2, 0.9, 0.02, z=0.68)),
        ("package", box(0.24, 0.18, 0.1, z=0.7)),
        ("package", box(0.12, 0.1, 0.08, z=0.8)),
        ("package", box(0.1, 0.1, 0.2, x=0.17, z=0.7)),
    ]
    scene = Scene.of(parts, np.zeros((1, 3)), np.zeros((1, 3)), support=0)
    pose = look_at(np.array([-0.25, -0.7, 1.3]), np.array([0, 0, 0.75]))
    capture = sensors.depth_camera(scene, np.random.default_rng(0), pose, 640, CameraModel())
    ids = segment(capture.xyz, "tabletop")
    assert ids.shape == (480, 640)
    score = tally(capture.object_ids, ids)
    assert (score.claims, score.hits) == (3, 3)
    assert score.overlap > 3 * 0.85


@pytest.mark.parametrize("turn", [(0, 0, 0), (-90, 0, -90), (180, 0, 0), (-110, 0, 0)])
def test_the_frame_of_a_view_does_not_matter(view, turn):
    rotation = Rotation.from_euler("xyz", turn, degrees=True).as_matrix()
    found = Segmenter(SegmentationSettings()).split(view.xyz @ rotation.T)
    assert found.sample.is_view
    assert found.up @ rotation @ view.up > np.cos(np.radians(3))
    assert agreement(segment(view.xyz, up=view.up).ravel(), found.ids) >= 0.75


@pytest.mark.parametrize(
    "offset", [(0, 0, 0), (5, 4, -1), (40, -25, 0), (512_345.6, 5_412_345.6, 310)]
)
def test_a_registered_scan_is_never_cropped_wherever_it_lies(scan, offset):
    found = Segmenter(SegmentationSettings(max_range=1)).split(scan.xyz + np.array(offset))
    assert (found.voxels.of_point >= 0).all()
    assert agreement(segment(scan.xyz), found.ids) >= 0.75


def test_walls_between_rooms_are_not_objects():
    _, scan = building(np.random.default_rng(0), Catalogue(), rooms=4)
    ids = segment(scan.xyz, up=(0, 0, 1))
    assert (ids[scan.classes == CLASSES.index("wall")] >= 0).mean() < 0.06
    assert len(np.unique(ids)) > 20


def test_missed_returns_and_wild_points_change_nothing(view):
    clean = view.xyz.reshape(-1, 3)
    junk = np.array([[0, 0, 0]] * 30_000 + [[1e9, 0, 0], [3e38, 0, 1], [np.inf, -np.inf, 1]], "f4")
    ids = segment(np.concatenate([clean, junk]))
    assert (ids[len(clean) :] == -1).all()
    np.testing.assert_array_equal(ids[: len(clean)], segment(clean))


def test_range_and_self_filter_drop_points_of_a_view(view):
    settings = SegmentationSettings(min_range=1.5, max_range=3, self_filter=(0, -9, -9, 9, 9, 9))
    points = view.xyz.reshape(-1, 3)
    ranges = np.linalg.norm(points, axis=1)
    kept = Segmenter(settings).split(points).voxels.of_point >= 0
    assert (kept != ((ranges > 1.5) & (ranges <= 3) & (points[:, 0] < 0))).sum() <= 2


def test_a_view_of_nothing_but_far_things_is_still_cropped(view):
    far = view.xyz * (7 / np.nanmin(view.xyz[..., 2]))
    assert not Segmenter(SegmentationSettings(max_range=4)).split(far).voxels.counts.sum()


@pytest.mark.parametrize("preset", ["room", "tabletop", "lidar"])
@pytest.mark.parametrize(
    "cloud",
    [
        np.empty((0, 3)),
        np.ones((1, 3), int),
        np.full((4, 5, 3), np.nan),
        np.ones((500, 3)),
        np.c_[np.mgrid[-2:2:150j, -2:2:150j].reshape(2, -1).T, np.full(22_500, -1.0)],
    ],
    ids=["empty", "one point", "all NaN", "one place", "bare floor"],
)
def test_a_cloud_without_objects_gives_none(cloud, preset):
    ids = segment(cloud, preset)
    assert ids.shape == cloud.shape[:-1]
    assert (ids == -1).all()


@pytest.mark.parametrize("seed", range(12))
def test_arbitrary_clouds_give_finite_boxes_around_disjoint_points(seed):
    rng = np.random.default_rng(seed)
    cloud = rng.normal(size=(rng.integers(2, 3000), 3)) * rng.choice([0, 0.01, 0.3, 50], 3) + 1
    found = Pipeline(FewShotClassifier(), rng.choice(["room", "tabletop", "lidar"])).process(cloud)
    indices = [index for each in found for index in each.indices]
    assert len(set(indices)) == len(indices)
    assert all(np.isfinite(each.box.corners()).all() for each in found)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((np.zeros((5, 4)),), r"\(5, 4\)"), ((np.zeros((5, 3)), "kitchen"), "'room', 'tabletop'")],
)
def test_mistakes_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        segment(*arguments)


def test_one_wrong_link_does_not_chain_two_groups():
    linked = np.array([[1, 2, 3], [0, 2, 3], [3, 0, 1], [2, 0, 1]])
    affinity = np.array([[0.99, 0.9, 0.1], [0.99, 0.1, 0.1], [0.99, 0.9, 0.1], [0.99, 0.1, 0.1]])
    groups, count = merge_groups(linked, affinity.astype(np.float32), 0.5)
    assert (groups.tolist(), count) == ([0, 0, 1, 1], 2)


def test_the_pipeline_names_what_was_taught_in_the_clouds_frame(view):
    first = max(Pipeline(FewShotClassifier()).process(view.xyz), key=lambda d: len(d.indices))
    assert first.label == "unknown"
    pipeline = Pipeline(FewShotClassifier().fit([first.points], ["mine"]))
    again = max(pipeline.process(view.xyz), key=lambda found: len(found.indices))
    assert again.label == "mine"
    assert again.box.rotation[:, 2] @ view.up > 0.999
    assert np.quantile(again.box.distance(view.xyz.reshape(-1, 3)[again.indices]), 0.98) < 0.01


def test_a_tally_counts_hits_and_excuses_segments_on_unscored_points():
    truth = np.repeat([0, 1, -1, UNSCORED], 10)
    found = np.r_[[0] * 8, [1] * 6, [2] * 4, [-1] * 2, [3] * 10, [4] * 10]
    assert tally(truth, found) == Tally(objects=2, claims=4, hits=1, overlap=pytest.approx(1.2))
