"""Labelled scans of simulated rooms, for those who have none of their own."""

import numpy as np

from fspc_ros.semantics.dataset import Dataset, renumbered
from fspc_ros.semantics.room import Room
from fspc_ros.simulation.catalogue import Catalogue
from fspc_ros.simulation.labels import CLASSES
from fspc_ros.simulation.scenes import room
from fspc_ros.simulation.sensors import fused_scan

NAMES = ("floor", "wall", "ceiling", "door", "window", "chair", "table", "sofa", "bed", "cabinet",
         "bookshelf", "clutter")  # fmt: skip
_ALIASES = {
    "beam": "ceiling",
    "column": "wall",
    "armchair": "chair",
    **dict.fromkeys(("desk", "coffee_table"), "table"),
    **dict.fromkeys(("wardrobe", "wall_cabinet", "dresser", "night_stand", "counter"), "cabinet"),
}


def simulated_rooms(count: int, seed: int = 0, points: int = 50_000) -> Dataset:
    """Procedural rooms without colour. Kinds that `NAMES` lacks are clutter."""
    kinds = [_ALIASES.get(kind, kind) for kind in CLASSES]
    numbers = {i: NAMES.index(kind if kind in NAMES else "clutter") for i, kind in enumerate(kinds)}
    catalogue, rooms = Catalogue(), []
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        scan = fused_scan(room(rng, catalogue), rng, points=points)
        labels = renumbered(scan.classes, numbers)
        rooms.append(Room(scan.upright(), labels, None, scan.instances, f"simulated_{index}"))
    return Dataset(rooms, dict(enumerate(NAMES)))
