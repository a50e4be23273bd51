import numpy as np
import pytest

from fspc_ros.geometry.transforms import transform
from fspc_ros.simulation.imaging.fusion import fuse, smoothed
from fspc_ros.simulation.imaging.raster import look, look_at, render, sample_surface, unproject
from fspc_ros.simulation.mesh import box, join, rod, rotation


def nearest_hits(mesh, origin, rays):
    """Solve origin + t * ray = a + u * ab + v * ac for every ray and triangle."""
    nearest = np.full(len(rays), np.inf)
    for a, b, c in mesh:
        systems = np.stack(np.broadcast_arrays(-rays, b - a, c - a), axis=-1)
        t, u, v = (np.linalg.inv(systems) @ (origin - a)).T
        nearest = np.where(
            (u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), np.minimum(nearest, t), nearest
        )
    return nearest


@pytest.mark.parametrize("seed", range(8))
def test_depth_matches_ray_casting_even_for_triangles_that_reach_behind_the_eye(seed):
    rng = np.random.default_rng(seed)
    mesh = rng.normal(0, 2, (25, 3, 3)).astype(np.float32)
    pose = look(rng.normal(0, 1, 3), *rng.uniform(-1.5, 1.5, 3))
    depth, faces = render(mesh, pose, 20, 40, 30)
    rays = unproject(np.ones((30, 40)), 20).reshape(-1, 3) @ pose[:3, :3].T
    np.testing.assert_allclose(depth.ravel(), nearest_hits(mesh, pose[:3, 3], rays), rtol=1e-3)
    assert ((faces >= 0) == np.isfinite(depth)).all()


def test_no_ray_escapes_between_the_triangles_of_a_closed_room():
    for heading in np.arange(8) * np.pi / 4:
        depth, _ = render(box(4, 4, 4, z=-2), look(np.zeros(3), heading, 0), 32, 65, 65)
        assert np.isfinite(depth).all()


def test_the_optical_frame_has_x_right_y_down_and_z_ahead():
    pose = look_at(np.array([0, 0, 1]), np.array([2, 0, 1]))
    np.testing.assert_allclose(
        transform(pose, np.eye(3)), [(0, -1, 1), (0, 0, 0), (1, 0, 1)], atol=1e-9
    )


def test_rotations_are_right_handed():
    quarter = np.pi / 2
    np.testing.assert_allclose(rotation(x=quarter) @ (0, 1, 0), (0, 0, 1), atol=1e-9)
    np.testing.assert_allclose(rotation(y=quarter) @ (0, 0, 1), (1, 0, 0), atol=1e-9)


def test_a_rod_follows_its_path():
    start, end = np.array([0.2, -1, 0.5]), np.array([1, 2, -0.3])
    offsets = rod([start, end], 0.01).reshape(-1, 3) - start
    axis = (end - start) / np.linalg.norm(end - start)
    assert np.linalg.norm(np.cross(offsets, axis), axis=1).max() == pytest.approx(0.01)
    assert (offsets @ axis).max() == pytest.approx(np.linalg.norm(end - start))


def test_surface_samples_are_even_by_area():
    points = sample_surface(box(1, 2, 4), 20_000, np.random.default_rng(0))
    assert np.isclose(points[:, 2], 4).mean() == pytest.approx(2 / 28, abs=0.01)
    assert np.isclose(points[:, 0], 0.5).mean() == pytest.approx(8 / 28, abs=0.01)


def test_fusion_keeps_only_what_some_view_sees_and_only_once():
    mesh = join(box(1, 1, 1), box(0.2, 0.2, 0.2, z=0.4))
    pose = look_at(np.array([3, 0, 0.5]), np.array([0, 0, 0.5]))
    once, _ = fuse(mesh, [pose], 100, (64, 64), 0.05)
    twice, faces = fuse(mesh, [pose, pose], 100, (64, 64), 0.05)
    assert len(once) == len(twice) > 300
    assert faces.max() < 12
    np.testing.assert_allclose(twice[:, 0], 0.5, atol=1e-5)


def test_smoothing_rounds_edges_and_leaves_faces_flat():
    points = sample_surface(box(1, 1, 1, z=-0.5), 30_000, np.random.default_rng(0))
    depth = 0.5 - np.abs(smoothed(points, 0.05)).max(axis=1)
    from_edge = 0.5 - np.sort(np.abs(points))[:, 1]
    assert np.abs(depth[from_edge > 0.11]).max() < 1e-4
    assert depth[from_edge < 0.01].mean() > 0.003
