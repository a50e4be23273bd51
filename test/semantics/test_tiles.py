import numpy as np
import pytest
from scipy.spatial import cKDTree

from fspc_ros.semantics.storeys import storey_cuts
from fspc_ros.semantics.tiles import TileMerger, VoxelPrediction, plan_tiles


def level(rng, z, x=(0, 8), y=(0, 6)):
    count = int(300 * np.ptp(x) * np.ptp(y))
    return np.c_[rng.uniform(*x, count), rng.uniform(*y, count), rng.normal(z, 0.01, count)]


def walls(rng, top):
    return np.c_[rng.uniform(0, 8, 9000), rng.choice([0, 6], 9000), rng.uniform(0, top, 9000)]


def test_cores_cover_the_scan_and_margins_are_whole():
    xyz = (np.random.default_rng(0).random((20_000, 3)) * [40, 25, 2]).astype(np.float32)
    tiles = plan_tiles(xyz, 1.0, max_points=3000)
    assert max(len(tile.rows) for tile in tiles) <= 3000
    assert (sum(tile.distance(xyz[:, :2]) <= 0 for tile in tiles) >= 1).all()
    for tile in tiles:
        assert set(np.flatnonzero(tile.distance(xyz[:, :2]) < 0.999)) <= set(tile.rows)


def test_an_object_on_a_border_gets_one_label_and_a_long_one_is_stitched():
    x = np.linspace(0, 20, 2000)
    xyz = np.c_[np.tile(x, 2), np.repeat([0, 1], 2000), np.zeros(4000)].astype(np.float32)
    objects = np.r_[(x + 0.25) // 1, np.full(2000, 30)].astype(np.int32)
    tiles, merger = plan_tiles(xyz, 2.0, max_points=2000), TileMerger(xyz, 2.0)
    for number, tile in enumerate(tiles):  # Tiles that disagree on everything.
        labels = np.full(len(tile.rows), number)
        merger.add(tile, VoxelPrediction(labels, np.ones(len(labels)), objects[tile.rows]))
    merged = merger.merged()
    assert len(np.unique(merged.labels)) == len(tiles) > 2
    assert len(np.unique(np.c_[objects, merged.labels][:2000], axis=0)) == 21
    assert len(np.unique(np.c_[objects, merged.objects], axis=0)) == 22
    assert len(np.unique(merged.objects)) == 22


def test_tiling_leaves_no_seams(labeller, rooms):
    xyz = rooms.rooms[0].xyz
    row = np.concatenate([xyz + np.array([i * np.ptp(xyz[:, 0]) * 1.05, 0, 0]) for i in range(3)])
    tiles = []
    tiled = labeller.parse(
        row, tile_voxels=len(row) // 2, progress=lambda t, _: tiles.extend(t) or t
    )
    whole = labeller.parse(row)
    owners = np.argmin([tile.distance(row[:, :2]) for tile in tiles], axis=0)
    pairs = cKDTree(row).query_pairs(0.1, output_type="ndarray")
    first, second = pairs[owners[pairs[:, 0]] != owners[pairs[:, 1]]].T
    assert len(first) > 500
    # Across a border, neighbours differ hardly more often than if there were none.
    changes = [(each.labels[first] != each.labels[second]).mean() for each in (tiled, whole)]
    assert changes[0] < changes[1] + 0.08
    near_border = np.min([np.abs(tile.distance(row[:, :2])) for tile in tiles], axis=0) < 0.3
    assert near_border.sum() > 500
    assert (tiled.labels == whole.labels)[near_border].mean() > 0.85
    assert tiled.instances.max() == pytest.approx(whole.instances.max(), rel=0.2)


def test_a_slab_between_storeys_is_cut():
    rng = np.random.default_rng(0)
    levels = [level(rng, z) for z in (0, 2.7, 3.0, 5.7, 6.0, 8.7)]
    desks = level(rng, 3.75, x=(0, 4))
    cuts = storey_cuts(np.concatenate([*levels, desks, walls(rng, 8.7)]))
    assert cuts == pytest.approx([2.85, 5.85], abs=0.08)


def test_a_low_ceiling_beside_a_hall_is_no_storey():
    rng = np.random.default_rng(0)
    ceilings = level(rng, 2.5, x=(0, 3)), level(rng, 3.0, x=(3, 5)), level(rng, 6.0, x=(5, 8))
    assert storey_cuts(np.concatenate([level(rng, 0), *ceilings, walls(rng, 6)])) == []


def test_an_upper_storey_is_labelled_like_the_ground_floor(labeller, rooms):
    xyz = rooms.rooms[0].xyz - np.array([0, 0, np.quantile(rooms.rooms[0].xyz[:, 2], 0.01)])
    ceiling = xyz[rooms.rooms[0].labels == 0] * [1, 1, 0] + [0, 0, 2.7]
    storey = np.concatenate([xyz[xyz[:, 2] < 2.6], ceiling])
    lower, upper = np.split(
        labeller.predict(np.concatenate([storey, storey + np.eye(3)[2] * 3])), 2
    )
    assert (lower == upper).mean() > 0.85
