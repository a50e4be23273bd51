"""Tools, machine parts, and things of no known kind."""

import numpy as np
from numpy.random import Generator

from fspc_ros.simulation.mesh import (
    Mesh,
    around,
    bounds,
    box,
    cushion,
    cylinder,
    fourfold,
    grounded,
    join,
    lathe,
    log_uniform,
    moved,
    pick,
    scaled,
    tray,
    turned,
    vessel,
)


def _lying(mesh: Mesh) -> Mesh:
    return turned(mesh, y=np.pi / 2)


def hammer(rng: Generator) -> Mesh:
    length, head = rng.uniform((0.22, 0.08), (0.36, 0.13))
    return join(cushion(length, 0.03, 0.024), box(0.028, head, 0.028, length / 2))


def screwdriver(rng: Generator) -> Mesh:
    grip, radius, shaft = rng.uniform((0.07, 0.01, 0.06), (0.12, 0.018, 0.16))
    return _lying(join(cylinder(radius, grip, sides=10), cylinder(0.0035, shaft, z=grip, sides=6)))


def wrench(rng: Generator) -> Mesh:
    jaw = lathe([(0.09, 0), (0.09, 0.04), (0.05, 0.04), (0.05, 0)], 10)
    tool = join(box(0.84, 0.08, 0.03), moved(jaw, 0.5), moved(jaw * 0.85, -0.49))
    return tool * rng.uniform(0.1, 0.28)


def drill(rng: Generator) -> Mesh:
    barrel = _lying(join(cylinder(0.03, 0.15), cylinder(0.017, 0.06, z=0.15)))
    tool = join(
        cushion(0.11, 0.075, 0.05),
        cushion(0.045, 0.035, 0.15, z=0.03),
        moved(barrel, -0.06, 0, 0.19),
    )
    return turned(tool * rng.uniform(0.85, 1.2), pick(rng, 0, np.pi / 2))


def bolt(rng: Generator) -> Mesh:
    radius = log_uniform(rng, 0.004, 0.014)
    head = cylinder(radius * 1.75, radius * 1.3, sides=pick(rng, 6, 6, 16))
    return _lying(join(head, cylinder(radius, radius * rng.uniform(5, 14))))


def _ring(outer: float, inner: float, height: float, sides: int) -> Mesh:
    return lathe([(inner, 0), (outer, 0), (outer, height), (inner, height), (inner, 0)], sides)


def nut(rng: Generator) -> Mesh:
    radius = log_uniform(rng, 0.009, 0.032)
    return _ring(radius, radius * 0.55, radius * rng.uniform(0.7, 1), 6)


def bearing(rng: Generator) -> Mesh:
    radius = log_uniform(rng, 0.012, 0.05)
    height, bore = radius * rng.uniform((0.4, 0.35), (0.7, 0.6))
    races = _ring(radius, radius * 0.85, height, 20), _ring(bore * 1.2, bore, height, 20)
    return join(*races, _ring(radius * 0.9, bore, height * 0.85, 20))


def housing(rng: Generator) -> Mesh:
    """A block with a bore, on a flange."""
    radius = log_uniform(rng, 0.015, 0.045)
    height, bore = radius * rng.uniform((0.7, 0.5), (1.6, 0.8))
    block = vessel([(radius, 0), (radius, height)], radius - bore, 16, pick(rng, 0, 0.5, 0.9))
    return join(block, box(radius * rng.uniform(2, 3.6), radius * 2, height * 0.3))


def tube(rng: Generator) -> Mesh:
    radius = log_uniform(rng, 0.008, 0.03)
    length = radius * log_uniform(rng, 0.5, 7)
    pipe = _ring(radius, radius * rng.uniform(0.6, 0.9), length, 16)
    return _lying(pipe) if length > 2 * radius else pipe


def profile(rng: Generator) -> Mesh:
    """A length of slotted extrusion."""
    side, length = pick(rng, 0.02, 0.03, 0.04, 0.045), rng.uniform(0.06, 0.25)
    corners = fourfold(box(side * 0.36, side * 0.36, length, side * 0.32, side * 0.32))
    return _lying(join(corners, box(side * 0.5, side * 0.5, length)))


def shaft(rng: Generator) -> Mesh:
    radius = log_uniform(rng, 0.006, 0.02)
    steps = radius * rng.uniform((0.4, 1.5), (1.2, 5), (rng.integers(2, 5), 2))
    starts = np.cumsum(steps[:, 1]) - steps[:, 1]
    return _lying(join(*(cylinder(r, h, z=z) for (r, h), z in zip(steps, starts, strict=True))))


def motor(rng: Generator) -> Mesh:
    radius = log_uniform(rng, 0.014, 0.05)
    length, gearbox = radius * rng.uniform((2, 0.3), (4, 1.5))
    body = cylinder(radius, length, sides=pick(rng, 16, 16, 4))
    nose = cylinder(radius * rng.uniform(0.6, 1.15), gearbox, z=length)
    return _lying(join(body, nose, cylinder(radius * 0.18, radius, z=length + gearbox, sides=8)))


def gear(rng: Generator) -> Mesh:
    radius = log_uniform(rng, 0.015, 0.06)
    height = radius * rng.uniform(0.15, 0.5)
    teeth = around(box(radius * 0.3, radius * 0.18, height, radius), int(rng.integers(10, 18)))
    return join(
        _ring(radius, radius * 0.2, height, 16),
        _ring(radius * 0.4, radius * 0.2, 2 * height, 12),
        teeth,
    )


def bracket(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.02, 0.03, 0.02), (0.08, 0.1, 0.1))
    return join(box(width, depth, 0.004), box(width, 0.004, height, y=depth / 2))


def parts_bin(rng: Generator) -> Mesh:
    """A tray whose front is cut low."""
    width = rng.uniform(0.09, 0.22)
    depth, height = width * rng.uniform((1.2, 0.5), (1.7, 0.85))
    upper = tray(width, depth * 0.8, height, 0.003)
    upper = upper[~(upper[..., 1] < 0).all(axis=1)]
    return join(
        tray(width, depth, height * rng.uniform(0.4, 1), 0.003), moved(upper, y=depth * 0.1)
    )


def composition(rng: Generator) -> Mesh:
    """Primitives that grow out of one another: stands for every kind without a model."""
    parts = [_primitive(rng)]
    for _ in range(rng.integers(1, 6)):
        anchor = pick(rng, *pick(rng, *parts)).mean(axis=0) * (pick(rng, 0, 1), pick(rng, 0, 1), 1)
        part = turned(_primitive(rng) * rng.uniform(0.4, 1), *(np.pi / 2 * rng.integers(0, 2, 2)))
        part = part + anchor
        parts.append(pick(rng, part, join(part, scaled(part, -1))))
    whole = grounded(join(*parts))
    return whole * (log_uniform(rng, 0.08, 0.35) / np.ptp(bounds(whole), axis=0).max())


def _primitive(rng: Generator) -> Mesh:
    spun = lathe([(0, 0), *np.c_[rng.uniform(0.1, 0.5, 4), np.linspace(0, 1, 4)], (0, 1)])
    shape = pick(rng, box(1, 1, 1), cylinder(0.5, 1), cushion(1, 1, 1, squareness=0.3), spun)
    return shape * np.exp(rng.uniform(-1.8, 0, 3))


TOOLS = (hammer, screwdriver, wrench, drill, parts_bin, composition)
PARTS = (bolt, nut, bearing, housing, tube, profile, shaft, motor, gear, bracket)
MAKERS = {maker.__name__: (maker,) for maker in TOOLS + PARTS}
