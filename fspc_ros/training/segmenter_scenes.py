"""Simulated scenes, cut into patches, with the truth about each patch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from fspc_ros.config.segmentation import SegmentationSettings
from fspc_ros.geometry.grouping import group
from fspc_ros.geometry.transforms import upright_rotation
from fspc_ros.segmentation.graph import setting_flags
from fspc_ros.segmentation.gravity import up_candidates
from fspc_ros.segmentation.network import Structure
from fspc_ros.segmentation.parts import parts_of
from fspc_ros.segmentation.patches import Patches, grow_patches
from fspc_ros.segmentation.rounds import Assembly
from fspc_ros.segmentation.sampling import sample_cloud
from fspc_ros.simulation import scenes, sensors
from fspc_ros.simulation.buildings import building
from fspc_ros.simulation.labels import CLASSES, FIXTURES, STRUCTURE
from fspc_ros.simulation.scene import Scene
from fspc_ros.training.room_objects import catalogue_of

FIRST_OBJECT = len(Structure)  # owners below this are the structure of that number
_VOXEL_SIZES = {"room": 0.03, "tabletop": 0.007, "lidar": 0.05}  # each varied by a quarter
_LEAST_VISIBLE = 0.3  # of an object's diagonal
_FRAMES_A_SCENE = 6  # in which finding up is practised
_OPTICAL_TO_BODY = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_OPTICAL_TO_OPENGL = np.diag([1.0, -1, -1])
_Z_UP_TO_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


@dataclass(frozen=True, eq=False)
class Example:
    assembly: Assembly
    owners: sparse.csr_matrix  # (patches, owners): how many of a patch's voxels each owner has
    kind_of_owner: np.ndarray  # indexes the simulator's classes
    is_scrap: np.ndarray  # of each owner: too little of it shows to be worth a box
    up_features: np.ndarray  # (frames, candidates, UP_FEATURES)
    up_errors: np.ndarray  # (frames, candidates), in degrees


def examples_of(
    seed: tuple[int, int], meshes: Path | None, building_share: float = 0
) -> list[Example]:
    """One new room or tabletop, as several sensors see it."""
    rng, catalogue = np.random.default_rng(seed), catalogue_of(meshes)
    if rng.random() < 0.3:
        scene = scenes.tabletop(rng, catalogue)
        captures = [("tabletop", _depth_frame(scene, rng)) for _ in range(3)]
    else:
        scene = scenes.room(rng, catalogue)
        captures = [("room", _depth_frame(scene, rng)) for _ in range(7)]
        points = int(rng.choice([35_000, 50_000, 50_000, 100_000]))
        captures.append(("room", sensors.fused_scan(scene, rng, points=points)))
        if rng.random() < 0.5:
            captures.append(("lidar", sensors.lidar(scene, rng)))
    examples = [_example(preset, scene, capture, rng) for preset, capture in captures]
    if scene.support < 0 and rng.random() < building_share:
        examples.append(_example("room", *building(rng, catalogue, int(rng.integers(2, 5))), rng))
        # Or the network would learn that whatever is tall, with a wall behind it, is a wall.
        fitted = scenes.room(rng, catalogue, "fitted")
        examples.append(_example("room", fitted, sensors.fused_scan(fitted, rng), rng))
    return [example for example in examples if example]


def _depth_frame(scene: Scene, rng: np.random.Generator) -> sensors.Capture:
    return sensors.depth_camera(scene, rng, width=int(rng.choice([320, 320, 480])))


def _example(
    preset: str, scene: Scene, capture: sensors.Capture, rng: np.random.Generator
) -> Example | None:
    voxel_size = _VOXEL_SIZES[preset] * rng.uniform(0.8, 1.25)
    sample = sample_cloud(capture.xyz, SegmentationSettings(preset=preset, voxel_size=voxel_size))
    patches = grow_patches(sample.surface)
    if len(patches.areas) < 5:
        return None
    flags = setting_flags(preset, sample.is_view)
    up = Rotation.from_rotvec(rng.normal(0, 0.008, 3)).apply(np.array(capture.up))
    parts = parts_of(sample.surface, patches, upright_rotation(up), sample.is_view)

    kept = np.flatnonzero(sample.voxels.of_point >= 0)
    kept = kept[patches.of_voxel[sample.voxels.of_point[kept]] >= 0]
    voxel = sample.voxels.of_point[kept]
    shares = 1 / sample.voxels.counts[voxel].astype(np.float32)
    owner = _owners(capture)[kept]
    owners = sparse.csr_matrix((shares, (patches.of_voxel[voxel], owner)))
    kind_of_owner = np.zeros(owners.shape[1], np.int64)
    kind_of_owner[owner] = capture.classes.ravel()[kept]
    kind_of_owner[Structure.WALL :][:1] = CLASSES.index("wall")
    is_scrap = np.r_[np.ones(FIRST_OBJECT, bool), _visible_share(scene, capture) < _LEAST_VISIBLE]

    turns = [_frame(capture, rng) for _ in range(_FRAMES_A_SCENE)]
    trials = [_up_trial(patches, flags, capture.up, turn) for turn in turns]
    up_features, up_errors = map(np.stack, zip(*trials, strict=True))
    return Example(
        Assembly.of_patches(parts, flags), owners, kind_of_owner, is_scrap, up_features, up_errors
    )


def _owners(capture: sensors.Capture) -> np.ndarray:
    classes, objects = capture.classes.ravel(), capture.object_ids.ravel()
    return np.select(
        [
            classes == CLASSES.index("floor"),
            classes == CLASSES.index("ceiling"),
            np.isin(classes, [CLASSES.index(name) for name in STRUCTURE + FIXTURES]),
            objects < 0,
        ],
        [Structure.FLOOR, Structure.CEILING, Structure.WALL, Structure.SUPPORT],
        FIRST_OBJECT + objects,
    )


def _visible_share(scene: Scene, capture: sensors.Capture) -> np.ndarray:
    """For each instance, the diagonal of what was seen of it over that of all of it."""

    def diagonals(points: np.ndarray, instances: np.ndarray) -> np.ndarray:
        members, starts = group(instances.astype(np.int32), len(scene.classes))
        spans = np.split(points[members], starts[1:-1])
        return np.array(
            [np.linalg.norm(np.ptp(span, axis=0)) if len(span) else 0 for span in spans]
        )

    whole = diagonals(scene.triangles.reshape(-1, 3), np.repeat(scene.instances, 3))
    return diagonals(capture.upright(), capture.instances.ravel()) / (whole + 1e-6)


def _frame(capture: sensors.Capture, rng: np.random.Generator) -> np.ndarray:
    """A rotation into a frame that such a cloud might come in: mostly its own, sometimes any."""
    anyhow = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    if capture.intrinsics is None:
        return [np.eye(3), _Z_UP_TO_Y_UP, anyhow][rng.choice(3, p=[0.8, 0.05, 0.15])]
    turns = [np.eye(3), _OPTICAL_TO_BODY, _OPTICAL_TO_OPENGL, upright_rotation(capture.up), anyhow]
    return turns[rng.choice(5, p=[0.5, 0.15, 0.1, 0.1, 0.15])]


def _up_trial(
    patches: Patches, flags: np.ndarray, up: np.ndarray, turn: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    turned = patches._replace(centres=patches.centres @ turn.T, normals=patches.normals @ turn.T)
    directions, features = up_candidates(turned, flags)
    return features, np.degrees(np.arccos(np.clip(directions @ (turn @ up), -1, 1)))
