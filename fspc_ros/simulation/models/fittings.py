"""What is fixed to a room: doors, windows, boards, curtains, plumbing and large appliances."""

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
    mirrored,
    moved,
    pick,
    rod,
    scaled,
    sheet,
    turned,
    vessel,
)
from fspc_ros.simulation.models.furniture import carcass


def _frame(width: float, depth: float, height: float, bar: float, sill: bool = True) -> Mesh:
    sides = mirrored(box(bar, depth, height, (width - bar) / 2))
    return join(sides, *(box(width, depth, bar, z=z) for z in (height - bar, 0)[: 1 + sill]))


def door_in_frame(rng: Generator, width: float, height: float, swing: float) -> Mesh:
    """The frame is centred on y = 0, and the leaf is open by `swing` radians towards -y."""
    depth, bar = rng.uniform((0.1, 0.04), (0.28, 0.1))
    span = width - 2 * bar
    handle = box(0.12, 0.15, 0.025, span - 0.1, z=1)
    leaf = turned(join(box(span, 0.04, height - bar, span / 2), handle), z=-swing)
    leaf = moved(leaf, -span / 2, (depth / 2 - 0.02) * (-1 if swing else pick(rng, -1, 1)))
    return scaled(join(_frame(width, depth, height, bar, sill=False), leaf), pick(rng, -1, 1))


def door(rng: Generator) -> Mesh:
    width, height = rng.uniform((0.8, 1.98), (1.2, 2.3))
    return door_in_frame(rng, width, height, pick(rng, 0, 0, rng.uniform(0.2, 1.7), 1.55))


def window_in_frame(rng: Generator, width: float, height: float) -> Mesh:
    """Glass returns nothing, so a window is its frame and whatever blind is drawn."""
    depth, bar = rng.uniform((0.06, 0.04), (0.25, 0.09))
    parts = [_frame(width, depth, height, bar), box(width, depth + 0.06, 0.03)]
    panes = np.linspace(-width / 2, width / 2, max(2, round(width / rng.uniform(0.5, 1.2)) + 1))
    parts += [box(bar, 0.05, height, x, depth / 2) for x in panes[1:-1]]
    if rng.random() < 0.4:
        parts.append(box(width, 0.05, bar, 0, depth / 2, height * rng.uniform(0.3, 0.75)))
    if drawn := height * pick(rng, 0, 1, 1, rng.uniform(0.2, 1)):
        z = np.linspace(height - drawn, height, 2 + int(drawn / 0.04))
        y = depth * rng.uniform(0, 0.5) + rng.uniform(0, 0.015) * (-1.0) ** np.arange(len(z))
        parts.append(sheet(np.array([np.c_[np.full(len(z), x), y, z] for x in panes[[0, -1]]])))
    return join(*parts)


def window(rng: Generator) -> Mesh:
    return window_in_frame(rng, *rng.uniform((0.6, 0.7), (2.8, 2)))


def board(rng: Generator) -> Mesh:
    width, height, depth = rng.uniform((0.9, 0.8, 0.015), (3, 1.3, 0.04))
    ledge = box(width * rng.uniform(0.3, 1), 0.06, 0.02, y=-0.03)
    return join(box(width, depth, height), _frame(width, depth + 0.01, height, 0.025), ledge)


def picture(rng: Generator) -> Mesh:
    width, height, depth = rng.uniform((0.25, 0.25, 0.015), (1.1, 0.9, 0.05))
    return join(box(width, depth / 2, height), _frame(width, depth, height, 0.035))


def _drape(rng: Generator, width: float, height: float, fold: float) -> Mesh:
    x, z = np.meshgrid(np.arange(0, width, 0.03), np.linspace(0, height, 4))
    phase = np.cumsum(rng.uniform(0.3, 1.7, x.shape[1])) * rng.uniform(0.6, 1.3)
    y = fold * np.sin(phase) * (1 - 0.4 * z / height)
    return crumpled(sheet(np.dstack([x, y, z])), rng, 0.015, 1.2)


def curtain(rng: Generator) -> Mesh:
    return _drape(rng, *rng.uniform((0.5, 1.2, 0.02), (3, 2.4, 0.07)))


def towel(rng: Generator) -> Mesh:
    cloth = _drape(rng, *rng.uniform((0.25, 0.35, 0.003), (0.6, 0.9, 0.02)))
    return join(cloth, moved(cloth, y=0.04))


def radiator(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.5, 0.07, 0.4), (1.6, 0.2, 0.8))
    fins = (box(0.04, depth, height, x) for x in np.arange(-width / 2, width / 2, 0.07))
    return join(box(width, depth * 0.5, height * 0.9, z=height * 0.05), *fins)


def ceiling_light(rng: Generator) -> Mesh:
    if rng.random() < 0.6:
        length, width, drop = rng.uniform((0.6, 0.12, 0.07), (2.4, 0.5, 0.5))
        return join(box(length, width, 0.07), mirrored(box(0.01, 0.01, drop, length * 0.4)))
    radius, height, drop = rng.uniform((0.1, 0.08, 0.3), (0.3, 0.28, 0.8))
    return join(
        lathe([(radius, 0), (radius * 0.7, height * 0.7), (0, height)]), box(0.01, 0.01, drop)
    )


def toilet(rng: Generator) -> Mesh:
    radius, seat, long, tank = rng.uniform((0.17, 0.38, 1.15, 0.28), (0.2, 0.45, 1.4, 0.42))
    outline = [(radius * 0.7, 0), (radius * 0.6, seat * 0.4), (radius, seat * 0.85), (radius, seat)]
    parts = [scaled(vessel(outline, 0.05), y=long), box(0.22, 0.3, seat, y=0.25)]
    lid = moved(scaled(cylinder(radius, 0.025), y=long), y=-radius * long)
    parts.append(moved(turned(lid, pick(rng, 0, -1.6)), 0, radius * long, seat))
    if rng.random() < 0.8:
        parts.append(cushion(rng.uniform(0.36, 0.5), 0.2, tank, 0, radius * long + 0.12, seat, 0.8))
    return join(*parts)


def _basin(rng: Generator, width: float, depth: float, height: float, rim: float) -> Mesh:
    outline = [(rng.uniform(0.5, 0.9), 0), (0.95, height * 0.6), (1, height)]
    inside = [(1 - rim, height), (0.85 - rim, height * 0.35), (0.4, 0.03), (0, 0.02)]
    bowl = lathe([(0, 0), *outline, *inside], 20, rng.uniform(0, 0.85))
    y = depth * 0.45
    tap = rod([(0, y, height), (0, y, height + 0.12), (0, y - 0.13, height + 0.1)], 0.014)
    return join(scaled(bowl, width / 2, depth / 2), tap)


def sink(rng: Generator) -> Mesh:
    basin = _basin(rng, *rng.uniform((0.42, 0.36, 0.14, 0.1), (0.75, 0.56, 0.24, 0.25)))
    stem = pick(rng, cylinder(0.09, 0.67, y=0.06), cylinder(0.03, 0.25, y=0.06, z=0.42))
    return join(moved(basin, z=0.66), stem)


def bathtub(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((1.4, 0.7, 0.42), (1.85, 0.85, 0.6))
    foot = pick(rng, 1, 1, 0.8)
    profile = [(foot, 0), (1, height), (0.87, height), (0.72, 0.12), (0, 0.1)]
    return scaled(lathe(profile, 24, 0.9 if foot == 1 else 0.5), width / 2, depth / 2)


def fridge(rng: Generator) -> Mesh:
    width, depth = rng.uniform((0.5, 0.55), (0.95, 0.78))
    height = pick(rng, rng.uniform(0.8, 0.9), *rng.uniform(1.4, 2, 3))
    split = height * rng.uniform(0.3, 0.75)
    doors = [(split - 0.06, 0.05), (height - split, split)]
    fronts = (cushion(width, 0.08, tall, 0, -depth / 2, z, 0.9) for tall, z in doors)
    handle = box(0.03, 0.05, height * 0.4, width * 0.4, -depth / 2 - 0.06, height * 0.4)
    return join(box(width, depth, height), handle, *fronts)


def washer(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.58, 0.5, 0.82), (0.7, 0.7, 1))
    port = turned(lathe([(0.23, 0), (0.21, 0.05), (0.16, 0.04), (0, 0.005)]), np.pi / 2)
    return join(box(width, depth, height), moved(port, 0, -depth / 2, height * 0.5))


def stove(rng: Generator) -> Mesh:
    width, depth = rng.uniform((0.5, 0.58), (0.9, 0.68))
    rings = (cylinder(0.09, 0.025, width / 4, y, 0.9, 10) for y in (-0.15, 0.1))
    panel = box(width, 0.07, rng.uniform(0.02, 0.25), 0, depth / 2 - 0.035, 0.9)
    return join(carcass(rng, width, depth, 0.9, 2, 1), mirrored(join(*rings)), panel)


MAKERS = {
    maker.__name__: (maker,)
    for maker in (
        door,
        window,
        board,
        picture,
        curtain,
        towel,
        radiator,
        ceiling_light,
        toilet,
        sink,
        bathtub,
        fridge,
        washer,
        stove,
    )
}
