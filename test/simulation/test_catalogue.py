from zipfile import ZipFile

import numpy as np
import pytest
from scipy.spatial import cKDTree

from fspc_ros.errors import InputError
from fspc_ros.simulation import sweethome
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.imaging.raster import sample_surface
from fspc_ros.simulation.mesh import bounds, lathe
from fspc_ros.simulation.objects import view_object

LISTING = """name#1=Oak chair
model#1=/wedge.obj
width#1=40
depth#1=50
height#1=90
name#2=Globe
model#2=/globe.obj
width#2=100
depth#2=100
height#2=100
"""
# A square on the ground, and a slope up to an edge above its back: y is up, and -z the back.
WEDGE = "v 0 0 0\nv 1 0 0\nv 1 0 1\nv 0 0 1\nf 1/1 2/1 3/1 4/1\nv 0 1 0\nv 1 1 0\nf 4 3 -1 -2\n"


@pytest.fixture
def prepared(tmp_path):
    angle = np.linspace(0, np.pi, 60)
    globe = lathe(np.c_[np.sin(angle), np.cos(angle)], 80).reshape(-1, 3)
    lines = [f"v {x} {y} {z}" for x, y, z in globe]
    lines += [f"f {i} {i + 1} {i + 2}" for i in range(1, len(globe), 3)]
    with ZipFile(tmp_path / "library.sh3f", "w") as library:
        library.writestr("PluginFurnitureCatalog.properties", LISTING)
        library.writestr("wedge.obj", WEDGE)
        library.writestr("globe.obj", "\n".join(lines))
    sweethome.prepare(tmp_path / "meshes.npz", tmp_path)
    return tmp_path / "meshes.npz"


def test_every_kind_stands_centred_on_the_floor_and_varies():
    catalogue, rng = Catalogue(), np.random.default_rng(0)
    for kind in catalogue.kinds:
        models = [catalogue.draw(kind, rng) for _ in range(10)]
        for model in models:
            low, high = bounds(model.triangles)
            np.testing.assert_allclose([*(low + high)[:2], low[2]], 0, atol=1e-5, err_msg=kind)
            assert 0.01 < model.size.max() < 5, kind
        assert len({tuple(model.size) for model in models}) > 5, kind


def test_a_library_is_read_upright_in_metres_with_its_front_towards_minus_y(prepared):
    chair = Catalogue(prepared).meshes[0]
    assert (chair.kind, chair.style, len(chair.triangles)) == ("chair", "oak_chair", 4)
    np.testing.assert_allclose(chair.size, (0.4, 0.5, 0.9), atol=1e-3)
    np.testing.assert_allclose(
        chair.triangles[chair.triangles[..., 2] > 0.8][:, 1], 0.25, atol=1e-3
    )


def test_decimation_keeps_the_shape(prepared):
    globe = Catalogue(prepared).meshes[1]
    assert globe.kind == "other"
    assert 500 < len(globe.triangles) <= sweethome.MAX_TRIANGLES
    points = sample_surface(globe.triangles, 2000, np.random.default_rng(0))
    np.testing.assert_allclose(np.linalg.norm(points - (0, 0, 0.5), axis=1), 0.5, atol=0.01)


def test_prepared_meshes_are_drawn_beside_procedural_ones(prepared):
    catalogue, rng = Catalogue(prepared), np.random.default_rng(0)
    assert {"oak_chair", "office_chair"} <= {catalogue.draw("chair", rng).style for _ in range(300)}


def test_unusable_catalogues_are_refused_by_cause(prepared, tmp_path):
    np.savez(tmp_path / "newer.npz", version=2)
    with pytest.raises(InputError, match="format 2"):
        Catalogue(tmp_path / "newer.npz")
    prepared.write_bytes(prepared.read_bytes()[:500])
    with pytest.raises(InputError, match="not a readable mesh catalogue"):
        Catalogue(prepared)
    with pytest.raises(InputError, match="sweethome3d-furniture"):
        sweethome.prepare(prepared, tmp_path / "nowhere")


@pytest.mark.parametrize("sensor", ["depth", "lidar", "fused", "complete"])
def test_views_of_every_kind_are_finite_and_about_the_object_s_size(sensor):
    catalogue, rng = Catalogue(), np.random.default_rng(1)
    shares = []
    for kind in catalogue.kinds:
        model = catalogue.draw(kind, rng)
        points = view_object(model, rng, sensor, max_points=512)
        assert points.dtype == np.float32
        assert 10 < len(points) <= 512
        assert np.isfinite(points).all()
        shares.append(np.linalg.norm(np.ptp(points, axis=0)) / np.linalg.norm(model.size))
    assert 0.7 < np.median(shares) < 1.3


def test_a_depth_view_misses_the_far_side():
    rng = np.random.default_rng(0)
    ball = Catalogue().draw("ball", rng)
    ball = ball.stretched(*(0.3 / ball.size))
    whole = sample_surface(ball.triangles, 1000, rng)
    gaps = [cKDTree(view_object(ball, rng, "depth")).query(whole)[0] for _ in range(10)]
    assert 0.15 < np.mean(np.array(gaps) < 0.03) < 0.65
