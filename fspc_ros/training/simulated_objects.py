"""The simulated objects that the shipped encoder learns from, and those that it is tested on."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from fspc_ros.geometry.boxes import fit_box
from fspc_ros.simulation.catalogue import Catalogue, Model
from fspc_ros.simulation.labels import MAKERS, OTHER
from fspc_ros.simulation.mesh import bounds, crumpled, grounded, log_uniform, pick, turned
from fspc_ros.simulation.objects import MIN_POINTS, view_object

# Never trained on: they stand for the kinds that users will teach.
HELD_OUT_KINDS = (
    "bathtub", "bracket", "cart", "dresser", "floor_lamp", "gear", "goblet", "kettle",
    "printer", "radiator", "shoe", "stool", "suitcase", "towel", "washer", "wrench",
)  # fmt: skip
_HELD_OUT_EVERY = 12  # Of the styles of prepared meshes that have no kind.
_INVENTED_KINDS = 1000
_FRAGMENT_SHARE = 0.33
# What rooms are full of, and whose members differ the most.
_COMMON_KINDS = (
    "bed", "board", "bookshelf", "cabinet", "carton", "chair", "desk", "door", "sink", "sofa",
    "table", "window",
)  # fmt: skip


@dataclass(frozen=True)
class SimulatedObjects:
    """A source of objects. `catalogue` is the file of prepared meshes, if any are to be used."""

    catalogue: Path | None
    held_out: bool = False

    def __call__(self, views: int, rng: Generator) -> tuple[str, list[np.ndarray]]:
        """A new object's class, and views of it. The later half show near relatives of it."""
        label, model = self._draw(rng)
        clouds = []
        for view in range(views):
            seen = _reshaped(model, rng, 0.15) if view >= (views + 1) // 2 else model
            cloud = view_object(seen, rng, "complete" if rng.random() < 0.15 else None)
            clouds.append(_fragment(cloud, rng) if rng.random() < _FRAGMENT_SHARE else cloud)
        return label, clouds

    def _draw(self, rng: Generator) -> tuple[str, Model]:
        catalogue, kinds, meshes = _population(self.catalogue, self.held_out)
        chance = rng.random()
        if chance < 0.25 and meshes:
            model = pick(rng, *meshes)
            label = f"mesh {model.style}" if model.kind == OTHER else model.kind
            return label, _reshaped(model, rng, 0.25)
        if chance > 0.88 and not self.held_out:
            return _invented(int(rng.integers(_INVENTED_KINDS)), rng)
        model = _reshaped(catalogue.draw(pick(rng, *kinds), rng), rng, 0.1)
        if model.size.max() < 0.35 and rng.random() < 0.2 and not self.held_out:
            lying = turned(model.triangles, *pick(rng, (np.pi / 2, 0), (0, np.pi / 2), (np.pi, 0)))
            return f"toppled {model.kind}", Model(model.kind, model.style, grounded(lying))
        return model.kind, model


@cache
def _population(path: Path | None, held_out: bool) -> tuple[Catalogue, list[str], list[Model]]:
    """The catalogue, and the kinds and meshes on one side of the split."""
    catalogue = Catalogue(path)
    kinds = [kind for kind in catalogue.kinds if kind != "composition"] + 3 * list(_COMMON_KINDS)
    styles = sorted({model.style for model in catalogue.meshes if model.kind == OTHER})
    apart = {*HELD_OUT_KINDS, *styles[::_HELD_OUT_EVERY]}
    meshes = [
        model
        for model in catalogue.meshes
        if ((model.style if model.kind == OTHER else model.kind) in apart) == held_out
        and model.size.max() > 0.02
    ]
    return catalogue, [kind for kind in kinds if (kind in apart) == held_out], meshes


def _invented(number: int, rng: Generator) -> tuple[str, Model]:
    """A member of a kind that exists nowhere: the same few primitives, in other proportions."""
    design = np.random.default_rng(number)
    mesh = MAKERS["composition"][0](design)
    mesh = grounded(mesh * log_uniform(design, 0.04, 2) / np.ptp(bounds(mesh), axis=0).max())
    return f"invented {number}", _reshaped(Model(OTHER, "invented", mesh), rng, 0.25)


def _reshaped(model: Model, rng: Generator, amount: float) -> Model:
    """Stretch each axis by up to `amount`, and unevenly: longer legs under a lower back, say."""
    size = np.maximum(model.size, 1e-3)
    along = model.triangles / size * np.array((2, 2, 1), np.float32)
    bulge = rng.uniform(-amount, amount, 3).astype(np.float32) * 1.5
    along = along * (1 + bulge * (1 - np.abs(along)))
    stretch = np.exp(rng.uniform(-amount, amount, 3)) * size / (2, 2, 1)
    return Model(model.kind, model.style, along * stretch.astype(np.float32))


def _fragment(cloud: np.ndarray, rng: Generator) -> np.ndarray:
    """What a hasty scan of a crowded room keeps: sides or legs missing, sparse and warped."""
    box = fit_box(cloud)
    along = (cloud - box.center) @ box.rotation / np.maximum(box.size, 1e-6)
    lost = rng.uniform(0, 0.55, 3) * (rng.random(3) < 0.45)
    kept = cloud[(along * rng.choice((-1, 1), 3) > lost - 0.501).all(axis=1)]
    kept = kept[: int(log_uniform(rng, 100, 1500))]
    if len(kept) < MIN_POINTS:
        return cloud
    length = float(np.linalg.norm(box.size))
    return crumpled(kept, rng, length * rng.uniform(0, 0.008), length * rng.uniform(0.2, 0.8))
