import pytest

from fspc_ros import PointLabeller
from fspc_ros.evaluation.points.simulated_rooms import simulated_rooms


@pytest.fixture(scope="session")
def rooms():
    return simulated_rooms(4, points=15_000)


@pytest.fixture(scope="session")
def labeller(rooms):
    """The default method, which has not seen the first room."""
    training = rooms.rooms[1:]
    return PointLabeller(trees=15).fit([r.xyz for r in training], [r.labels for r in training])
