import numpy as np
import pytest

from fspc_ros.features.encoder import Encoder
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.objects import view_object


@pytest.fixture(scope="session")
def encoder():
    return Encoder(device="cpu")


@pytest.fixture(scope="session")
def objects():
    """Sensor views of 20 objects of each of six kinds, and their labels."""
    rng, catalogue = np.random.default_rng(0), Catalogue()
    labels = np.tile(["chair", "table", "door", "mug", "stool", "kettle"], 20)
    return [view_object(catalogue.draw(kind, rng), rng) for kind in labels], labels
