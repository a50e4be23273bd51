"""The classes that simulated points carry."""

from collections.abc import Callable

import numpy as np

from fspc_ros.simulation.mesh import Mesh
from fspc_ros.simulation.models import belongings, fittings, furniture, goods, seating, workshop

MAKERS: dict[str, tuple[Callable[[np.random.Generator], Mesh], ...]] = {
    **seating.MAKERS,
    **furniture.MAKERS,
    **fittings.MAKERS,
    **belongings.MAKERS,
    **goods.MAKERS,
    **workshop.MAKERS,
}
STRUCTURE = ("floor", "wall", "ceiling", "beam", "column")
# Nearly flush with a wall: geometry alone can hardly outline these.
FIXTURES = ("door", "window", "board", "picture")
OTHER = "other"
CLASSES = (*STRUCTURE, *MAKERS, OTHER)
