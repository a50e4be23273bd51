import numpy as np
import pytest

from fspc_ros.fewshot.bank import Bank
from fspc_ros.fewshot.classifier import FewShotClassifier

DIMENSION = 48


class World:
    """Made-up features: classes are Gaussian blobs that spread most along a few shared axes."""

    def __init__(self, seed=0, classes=40, spread=0.45):
        self.rng = np.random.default_rng(seed)
        self.centres = self.rng.normal(size=(classes, DIMENSION))
        self.spread = spread * np.where(np.arange(DIMENSION) < 6, 3, 1)

    def draw(self, counts):
        """Features and labels, with `counts[k]` of class k."""
        classes = np.repeat(np.arange(len(counts)), counts)
        noise = self.spread * self.rng.normal(size=(len(classes), DIMENSION))
        labels = np.array([f"class {number}" for number in classes], str)
        return (self.centres[classes] + noise).astype(np.float32), labels


class MadeUpEncoder:
    """Describes a cloud by a fixed function of its extent, so no test hangs on trained weights."""

    dimension = DIMENSION

    def __init__(self, fingerprint="made up", spread=0.45):
        self.fingerprint, self.spread, self.encoded = fingerprint, spread, 0

    def encode(self, clouds, use_size=True, surroundings=None):
        self.encoded += len(clouds)
        sizes = np.log([np.ptp(cloud, axis=0) + 1e-3 for cloud in clouds])
        rng = np.random.default_rng(len(self.fingerprint))
        waves, phases = rng.normal(size=(3, DIMENSION)), rng.uniform(0, 7, DIMENSION)
        return (1.5 * np.sin(2 * sizes @ waves + phases)).astype(np.float32)

    def even_odds(self, use_size):
        return None

    def reference(self, use_size=True):
        features, labels = World(99, spread=self.spread).draw([15] * 40)
        return features, np.unique(labels, return_inverse=True)[1]


@pytest.fixture
def world():
    return World


@pytest.fixture
def encoder():
    return MadeUpEncoder


@pytest.fixture
def classifier():
    """Makes classifiers on the made-up encoder, and closes them."""
    made = []

    def make(spread=0.45, **arguments):
        arguments.setdefault("encoder", MadeUpEncoder(f"made up {spread}", spread))
        made.append(FewShotClassifier(**arguments))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def bank(tmp_path):
    return Bank(tmp_path / "bank.db")


@pytest.fixture
def block():
    """Makes clouds of about a given size, each one different."""
    rng = np.random.default_rng(0)
    return lambda *size: rng.random((200, 3)) * size * rng.uniform(0.95, 1.05, 3)
