"""What people bring into a room, and people."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fspc_ros.simulation.mesh import (
    Mesh,
    box,
    crumpled,
    cushion,
    cylinder,
    join,
    lathe,
    log_uniform,
    mirrored,
    moved,
    pick,
    rod,
    scaled,
    sheet,
    tray,
    turned,
    vessel,
)


def trash_can(rng: Generator) -> Mesh:
    radius, height = rng.uniform(0.11, 0.26), rng.uniform(2, 3.4)
    height *= radius
    outline, square = [(radius * rng.uniform(0.7, 1), 0), (radius, height)], pick(rng, 0, 0.7, 0.85)
    if rng.random() < 0.7:
        can = vessel(outline, 0.01, 16, square)
    else:
        can = lathe([*outline, (radius * 0.7, height * 1.06), (0, height * 1.1)], 16, square)
    return scaled(can, y=rng.uniform(0.6, 1) if square else 1)


def carton(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.25, 0.2, 0.12), (0.7, 0.5, 0.5))
    if rng.random() < 0.75:
        return box(width, depth, height)
    flap = turned(box(depth / 2, depth, 0.005, depth / 4), y=rng.uniform(-1.5, 1))
    return join(tray(width, depth, height, 0.006), mirrored(moved(flap, width / 2, 0, height)))


def basket(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.3, 0.25, 0.12), (0.65, 0.45, 0.42))
    outline = [(rng.uniform(0.8, 1), 0), (1, height)]
    return scaled(vessel(outline, 0.04, 16, rng.uniform(0.5, 0.9)), width / 2, depth / 2)


def _screen(rng: Generator, width: float, lift: float) -> Mesh:
    height, depth = width * rng.uniform(0.56, 0.8), rng.uniform(0.02, 0.06)
    panel = join(
        box(width, depth, height), cushion(width * 0.6, 0.06, height * 0.6, 0, 0.03, height * 0.2)
    )
    foot = pick(rng, box(width * 0.42, 0.19, 0.015), cylinder(0.12, 0.02))
    stand = box(0.07, 0.03, lift + height / 2, y=0.06)
    return join(moved(turned(panel, -rng.uniform(0, 0.15)), z=lift), foot, stand)


def monitor(rng: Generator) -> Mesh:
    return _screen(rng, rng.uniform(0.36, 0.7), rng.uniform(0.05, 0.18))


def television(rng: Generator) -> Mesh:
    width = rng.uniform(0.7, 1.5)
    flat = box(width, rng.uniform(0.04, 0.1), width * 0.58, z=0.06)
    return join(flat, box(width * 0.4, 0.2, 0.02), box(0.1, 0.04, 0.1))


def tube_television(rng: Generator) -> Mesh:
    width = rng.uniform(0.4, 0.85)
    front = cushion(width, 0.2, width * 0.82, squareness=0.9)
    return join(front, cushion(width * 0.75, width * 0.7, width * 0.65, y=width * 0.3))


def laptop(rng: Generator) -> Mesh:
    width = rng.uniform(0.28, 0.4)
    depth = width * rng.uniform(0.62, 0.75)
    lid = turned(box(width, 0.008, depth), -rng.uniform(-0.1, 0.7))
    return join(box(width, depth, rng.uniform(0.012, 0.03)), moved(lid, 0, depth / 2, 0.01))


def keyboard(rng: Generator) -> Mesh:
    width, depth = rng.uniform((0.29, 0.11), (0.48, 0.19))
    rows = (box(width * 0.95, depth / 7, 0.008, 0, y * depth / 6, 0.015) for y in range(-2, 3))
    return turned(join(box(width, depth, 0.015), *rows), rng.uniform(0, 0.1))


def computer(rng: Generator) -> Mesh:
    return box(*rng.uniform((0.1, 0.3, 0.3), (0.23, 0.5, 0.5)))


def printer(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.35, 0.3, 0.16), (0.6, 0.55, 0.45))
    body = cushion(width, depth, height * 0.7, squareness=0.9)
    scanner = box(width * 0.95, depth * 0.8, height * 0.3, 0, depth * 0.08, height * 0.7)
    return join(body, scanner, box(width * 0.6, 0.15, 0.015, 0, -depth / 2, height * 0.3))


def microwave(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.44, 0.3, 0.25), (0.62, 0.45, 0.36))
    handle = box(0.02, 0.03, height * 0.7, width * 0.25, -depth / 2 - 0.015, height * 0.15)
    return join(box(width, depth, height), handle)


def _lamp(rng: Generator, height: float, radius: float, stem: float) -> Mesh:
    tall = radius * rng.uniform(1, 1.8)
    shade = lathe([(radius, height - tall), (radius * rng.uniform(0.4, 1.1), height)])
    body = [(radius * 0.7, 0), (radius * 0.7, 0.02), (0.015, 0.03), (stem, height * 0.25)]
    return join(shade, lathe([*body, (0.012, height * 0.55), (0.012, height - tall / 2)], 12))


def table_lamp(rng: Generator) -> Mesh:
    return _lamp(rng, *rng.uniform((0.35, 0.09, 0.012), (0.75, 0.2, 0.09)))


def desk_lamp(rng: Generator) -> Mesh:
    reach, height = rng.uniform((0.1, 0.3), (0.35, 0.55))
    arm = rod([(0, 0, 0), (0, 0.08, height * 0.6), (0, -reach, height)], 0.01)
    head = turned(lathe([(0.08, -0.1), (0.04, 0), (0, 0.02)], 12), -rng.uniform(0, 0.7))
    return join(cylinder(0.08, 0.025), arm, moved(head, 0, -reach, height))


def floor_lamp(rng: Generator) -> Mesh:
    return _lamp(rng, *rng.uniform((1.3, 0.13, 0.012), (1.85, 0.25, 0.02)))


def plant(rng: Generator) -> Mesh:
    height = log_uniform(rng, 0.25, 1.7)
    radius, pot = height**0.7 * rng.uniform((0.1, 0.18), (0.19, 0.32))
    parts = [
        lathe([(radius * 0.7, 0), (radius, pot), (radius * 0.9, pot * 0.9), (0, pot * 0.9)], 12)
    ]
    trunk, length, width = height * rng.uniform((0.02, 0.25, 0.02), (0.55, 0.5, 0.07))
    parts.append(cylinder(0.012, trunk + 0.02, z=pot * 0.9, sides=5))
    along, across = np.meshgrid(np.linspace(0, 1, 5), (-1, 1))
    blade = np.dstack(
        [length * along, width * across * np.sin(3 * along), -0.3 * length * along**2]
    )
    leaf = sheet(blade)
    for _ in range(rng.integers(12, 45)):
        pose = rng.uniform((-0.6, -1.5, 0), (0.6, -0.2, 2 * np.pi))
        parts.append(moved(turned(leaf, *pose), z=pot + trunk * rng.uniform(0.3, 1)))
    return join(*parts)


def pillow(rng: Generator) -> Mesh:
    size = rng.uniform((0.35, 0.32, 0.1), (0.75, 0.52, 0.2))
    soft = crumpled(cushion(1, 1, 1, squareness=rng.uniform(0.4, 0.7)) * size, rng, 0.012, 0.4)
    return turned(soft, pick(rng, 0, rng.uniform(0.6, 1.3)))


def bag(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.26, 0.14, 0.25), (0.48, 0.3, 0.52))
    body = cushion(width, depth, height, squareness=rng.uniform(0.3, 0.8))
    pocket = cushion(width * 0.75, depth * 0.6, height * 0.55, 0, -depth * 0.4, 0.02, 0.5)
    strap = mirrored(rod([(width / 4, 0, height * 0.9), (0.03, 0, height + 0.08)], 0.012))
    soft = crumpled(join(body, pocket, strap), rng, 0.015, 0.3)
    return turned(soft, pick(rng, 0, -0.3, -np.pi / 2))


def suitcase(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.34, 0.2, 0.5), (0.52, 0.32, 0.78))
    grip = height + pick(rng, 0.04, 0.3)
    handle = mirrored(rod([(0.08, 0.08, height * 0.8), (0.08, 0.08, grip), (0, 0.08, grip)], 0.01))
    return join(cushion(width, depth, height, squareness=0.8), handle)


def clothes(rng: Generator) -> Mesh:
    """A heap."""
    size = rng.uniform((0.25, 0.2, 0.06), (0.6, 0.45, 0.22), (3, 3))
    lump = cushion(1, 1, 1, squareness=0.2)
    heap = join(*(moved(lump * each, *rng.normal(0, 0.08, 2)) for each in size))
    return crumpled(heap, rng, 0.02, 0.25)


def shoe(rng: Generator) -> Mesh:
    length, ankle = rng.uniform((0.22, 0.08), (0.31, 0.2))
    heel = cushion(0.085, length * 0.45, ankle, y=length * 0.27, squareness=0.5)
    return join(cushion(0.1, length, 0.065, squareness=0.4), heel)


def person(rng: Generator) -> Mesh:
    girth = rng.uniform(0.85, 1.3)
    parts = [
        cushion(0.38 * girth, 0.24 * girth, 0.68, z=0.83, squareness=0.4),
        cushion(0.16, 0.2, 0.26, z=1.49, squareness=0.1),
    ]
    stride = rng.uniform(-0.25, 0.25)
    for side in (-1, 1):
        x, y, bend = side * 0.1, side * stride, rng.uniform(0, 1.8)
        leg = rod(
            [(x, 0, 0.92), (x * 1.1, y * 0.5 - 0.03, 0.5), (x * 1.2, y, 0.05)], 0.07 * girth, 8
        )
        elbow = np.array([side * (0.22 * girth + 0.04), -y * 0.4, 1.13])
        hand = elbow - 0.36 * np.array([0, np.sin(bend), np.cos(bend)])
        arm = rod([(side * 0.19 * girth, 0, 1.43), elbow, hand], 0.043 * girth, 8)
        parts += [leg, arm, cushion(0.1, 0.26, 0.08, x * 1.2, y - 0.05)]
    return crumpled(join(*parts), rng, 0.012, 0.3) * rng.uniform(0.85, 1.1)


def seated_person(rng: Generator) -> Mesh:
    """Without the seat, which is an object of its own."""
    girth, lean = rng.uniform((0.9, -0.2), (1.35, 0.45))
    upper = [
        cushion(0.38 * girth, 0.24 * girth, 0.62, squareness=0.4),
        cushion(0.16, 0.2, 0.26, z=0.6, squareness=0.1),
    ]
    lower = []
    for side in (-1, 1):
        x, knee = side * 0.19 * girth, side * rng.uniform(0.08, 0.2)
        hand = (side * rng.uniform(0.05, 0.25), -0.38, rng.uniform(0.15, 0.45))
        upper.append(rod([(x, 0, 0.53), (x * 1.3, -0.08, 0.25), hand], 0.043 * girth, 8))
        foot = (knee, rng.uniform(-0.6, -0.3), 0.05)
        lower.append(rod([(side * 0.1, 0, 0.52), (knee, -0.42, 0.52), foot], 0.07 * girth, 8))
    return crumpled(join(moved(turned(join(*upper), lean), z=0.45), *lower), rng, 0.012, 0.3)


MAKERS: dict[str, tuple[Callable[[Generator], Mesh], ...]] = {
    "lamp": (table_lamp, desk_lamp),
    **{
        maker.__name__: (maker,)
        for maker in (
            trash_can,
            carton,
            basket,
            monitor,
            television,
            laptop,
            keyboard,
            computer,
            printer,
            microwave,
            floor_lamp,
            plant,
            pillow,
            bag,
            suitcase,
            clothes,
            shoe,
            person,
        )
    },
}
MAKERS["television"] += (television, television, tube_television)
MAKERS["person"] += (person, seated_person)
