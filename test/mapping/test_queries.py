import numpy as np
import pytest

from fspc_ros.errors import InputError
from fspc_ros.geometry.boxes import fit_box
from fspc_ros.mapping.queries import id_at

TABLE, CHAIR = 1, 2


def pick(point, voxel_size=0.03):
    """A table top on one leg, and a chair that is half under it, with its back above it."""
    top, leg = np.mgrid[-0.6:0.6:41j, -0.4:0.4:41j, 0.7:0.7:1j], np.mgrid[0:1, 0.4:1, 0:0.7:9j]
    seat = np.mgrid[0.1:0.7:21j, -0.2:0.2:21j, 0.45:0.45:1j]
    back = np.mgrid[0.7:1, -0.2:0.2:21j, 0.45:0.9:21j]
    shapes = {
        number: np.concatenate([part.reshape(3, -1).T for part in parts])
        for number, parts in {TABLE: (top, leg), CHAIR: (seat, back)}.items()
    }
    boxes = {number: fit_box(points) for number, points in shapes.items()}
    return id_at(point, boxes, shapes.get, voxel_size)


@pytest.mark.parametrize(
    ("point", "wanted"),
    [
        pytest.param((0.4, 0, 0.7), TABLE, id="the top, in the chair's box"),
        pytest.param((0.3, 0, 0.45), CHAIR, id="the seat, in the table's box"),
        pytest.param((0, 0, 0.35), TABLE, id="the table's centre, nearest to the seat"),
        pytest.param((0.4, 0, 0.58), CHAIR, id="the air in both boxes"),
        pytest.param((-0.8, 0, 0.7), TABLE, id="beside the table"),
    ],
)
def test_a_point_picks_by_surface_and_then_by_box(point, wanted):
    assert pick(point) == wanted


def test_the_reach_follows_the_voxel_size():
    with pytest.raises(InputError, match=r"nearest is 0\.2\d m away"):
        pick((-0.8, 0, 0.7), voxel_size=0.008)
