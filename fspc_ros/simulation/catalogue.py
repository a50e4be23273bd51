"""Where scenes get their objects: procedural models, and prepared meshes if there are any."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from fspc_ros.errors import InputError
from fspc_ros.simulation.labels import MAKERS
from fspc_ros.simulation.mesh import Mesh, bounds, grounded, pick, scaled

FORMAT_VERSION = 1
# A kind's share of prepared meshes grows with their number, so that a few are not overused.
_SHARE_PER_MESH, _MAX_MESH_SHARE = 0.04, 0.35


@dataclass(frozen=True, eq=False)
class Model:
    """An object centred on the origin and standing on z = 0, its front towards -y.

    `kind` is one of `labels.CLASSES`, and `style` a finer name such as "office_chair".
    """

    kind: str
    style: str
    triangles: Mesh

    @cached_property
    def size(self) -> np.ndarray:
        """Width, depth and height."""
        low, high = bounds(self.triangles)
        return high - low

    def stretched(self, x: float, y: float, z: float) -> "Model":
        return Model(self.kind, self.style, scaled(self.triangles, x, y, z))


class Catalogue:
    """Draws objects by kind. `path` adds the meshes that `sweethome.prepare` wrote there."""

    kinds = tuple(MAKERS)

    def __init__(self, path: str | Path | None = None) -> None:
        self.meshes = [] if path is None else _load_meshes(Path(path))
        self._by_kind: dict[str, list[Model]] = {}
        for model in self.meshes:
            self._by_kind.setdefault(model.kind, []).append(model)

    def draw(self, kind: str, rng: np.random.Generator) -> Model:
        """A new object of one of the `kinds`."""
        meshes = self._by_kind.get(kind, [])
        if rng.random() < min(_MAX_MESH_SHARE, _SHARE_PER_MESH * len(meshes)):
            return pick(rng, *meshes).stretched(*rng.uniform(0.9, 1.1, 3))
        maker = pick(rng, *MAKERS[kind])
        return Model(kind, maker.__name__, grounded(maker(rng)))

    def oddity(self, rng: np.random.Generator, longest: float) -> Model:
        """Something of no listed kind, whose longest side is `longest` metres."""
        others = [
            model
            for model in self._by_kind.get("other", [])
            if model.size.max() < 2 * longest < 4 * model.size.max()
        ]
        model = (
            pick(rng, *others) if others and rng.random() < 0.7 else self.draw("composition", rng)
        )
        return model.stretched(*[longest / model.size.max()] * 3)


def save_meshes(path: Path, models: Sequence[Model]) -> None:
    """Write prepared meshes, as shared vertices in millimetre-or-finer steps and faces."""
    steps = np.array([model.size.max() / 4000 for model in models])
    vertices, faces = [], []
    for model, step in zip(models, steps, strict=True):
        corners = np.round(model.triangles.reshape(-1, 3) / step).astype(np.int16)
        unique, index = np.unique(corners, axis=0, return_inverse=True)
        vertices.append(unique)
        faces.append(index.reshape(-1, 3).astype(np.uint16))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.savez_compressed(
            file,
            version=FORMAT_VERSION,
            names=[(model.kind, model.style) for model in models],
            steps=steps,
            counts=[(len(v), len(f)) for v, f in zip(vertices, faces, strict=True)],
            vertices=np.concatenate(vertices),
            faces=np.concatenate(faces),
        )


def _load_meshes(path: Path) -> list[Model]:
    try:
        with np.load(path) as stored:
            version = int(stored["version"])
            if version <= FORMAT_VERSION:
                names, steps, ends = stored["names"], stored["steps"], stored["counts"].cumsum(0)
                vertices = np.split(stored["vertices"], ends[:-1, 0])
                faces = np.split(stored["faces"], ends[:-1, 1])
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} is not a readable mesh catalogue: {error}") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has catalogue format {version}; this release reads {FORMAT_VERSION}"
        )
    return [
        Model(str(kind), str(style), grounded(corners[index] * step))
        for (kind, style), step, corners, index in zip(names, steps, vertices, faces, strict=True)
    ]
