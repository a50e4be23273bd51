"""What fits in a hand or two: packages, tableware, tools and machine parts."""

import numpy as np
from numpy.random import Generator

from fspc_ros.simulation.mesh import (
    Mesh,
    around,
    bounds,
    box,
    crumpled,
    cushion,
    cylinder,
    fourfold,
    grounded,
    join,
    lathe,
    log_uniform,
    moved,
    pick,
    rod,
    scaled,
    tray,
    turned,
    vessel,
)


def _lying(mesh: Mesh) -> Mesh:
    return turned(mesh, y=np.pi / 2)


def _handle(radius: float, height: float) -> Mesh:
    angle = np.linspace(-np.pi / 2, np.pi / 2, 5)
    x, z = radius * 0.92 + 0.36 * height * np.cos(angle), height * (0.52 + 0.3 * np.sin(angle))
    return rod(list(np.c_[x, 0 * x, z]), 0.06 * height, 5)


def package(rng: Generator) -> Mesh:
    size = rng.uniform((0.06, 0.03, 0.08), (0.24, 0.12, 0.32))
    return box(*size) if rng.random() < 0.7 else cushion(*size, squareness=0.9)


def book(rng: Generator) -> Mesh:
    width, thickness = rng.uniform((0.11, 0.012), (0.23, 0.06))
    return box(width, width * rng.uniform(1.25, 1.55), thickness)


def can(rng: Generator) -> Mesh:
    radius = log_uniform(rng, 0.025, 0.09)
    height, rim = log_uniform(rng, 0.05, 0.26), pick(rng, 0, 0.004)
    top = [
        (radius, height),
        (radius - 0.003, height),
        (radius - 0.004, height - rim),
        (0, height - rim),
    ]
    return lathe([(0, 0), (radius, 0), *top], 28)


def bottle(rng: Generator) -> Mesh:
    radius, height, shoulder, neck = rng.uniform(
        (0.025, 0.14, 0.5, 0.011), (0.052, 0.33, 0.8, 0.02)
    )
    throat = min(0.93, shoulder + rng.uniform(0.08, 0.3)) * height
    body = [
        (0, 0),
        (radius, 0),
        (radius * rng.uniform(0.88, 1), height * 0.3),
        (radius, shoulder * height),
    ]
    top = [
        (radius * 0.75, (shoulder * height + throat) / 2),
        (neck, throat),
        (neck, height),
        (0, height),
    ]
    return scaled(lathe(body + top, 20, pick(rng, 0, 0, 0.5)), y=pick(rng, 1, 1, 0.65))


def cup(rng: Generator) -> Mesh:
    radius, height, foot = rng.uniform((0.03, 0.07, 0.6), (0.05, 0.15, 0.95))
    return vessel([(radius * foot, 0), (radius, height)], 0.003)


def mug(rng: Generator) -> Mesh:
    radius, height, foot = rng.uniform((0.035, 0.065, 0.65), (0.052, 0.125, 1.1))
    outline = [(radius * min(foot, 1), 0), (radius, height * 0.4), (radius, height)]
    return join(vessel(outline, 0.005), _handle(radius, height))


def goblet(rng: Generator) -> Mesh:
    radius, stem, bowl, mouth = rng.uniform((0.028, 0.05, 0.06, 0.75), (0.05, 0.1, 0.11, 1.3))
    outline = [(0.005, stem), (radius, stem + bowl * 0.4), (radius * mouth, stem + bowl)]
    return join(vessel(outline, 0.002), lathe([(0.035, 0), (0.005, 0.008), (0.005, stem)]))


def bowl(rng: Generator) -> Mesh:
    radius, depth, foot = rng.uniform((0.055, 0.5, 0.3), (0.15, 0.95, 0.65))
    rise = np.linspace(0, 1, 5)
    outline = np.c_[foot + (1 - foot) * rise ** rng.uniform(0.4, 1), depth * rise] * radius
    return vessel(outline, 0.005, 24)


def plate(rng: Generator) -> Mesh:
    radius, height = rng.uniform((0.07, 0.012), (0.15, 0.035))
    return vessel([(radius * 0.6, 0), (radius * 0.75, height * 0.7), (radius, height)], 0.004, 24)


def vase(rng: Generator) -> Mesh:
    height, rise = log_uniform(rng, 0.12, 0.5), np.linspace(0, 1, 9)
    swell = 1 + rng.uniform(0.15, 0.55) * np.sin(rise * rng.uniform(4, 7) + rng.uniform(-0.8, 0.8))
    return vessel(np.c_[swell * rng.uniform(0.13, 0.3), rise] * height, 0.004)


def pan(rng: Generator) -> Mesh:
    radius, height = rng.uniform((0.08, 0.04), (0.14, 0.16))
    handle = rod([(radius, 0, height * 0.85), (radius + 0.17, 0, height + 0.02)], 0.011)
    return join(vessel([(radius * 0.9, 0), (radius, height)], 0.004), handle)


def kettle(rng: Generator) -> Mesh:
    radius, height, top = rng.uniform((0.06, 0.12, 0.5), (0.1, 0.24, 0.85))
    outline = [(radius * 0.9, 0), (radius, height * 0.3), (radius * top, height * 0.9), (0, height)]
    spout = rod([(-radius * 0.7, 0, height * 0.45), (-radius * 1.45, 0, height * 0.85)], 0.013)
    return join(lathe(outline), spout, _handle(radius * top, height))


def ball(rng: Generator) -> Mesh:
    latitude = np.linspace(0, np.pi, 11)
    sphere = lathe(np.c_[np.sin(latitude), np.cos(latitude)] * log_uniform(rng, 0.028, 0.12))
    return scaled(sphere, pick(rng, 1, 1, rng.uniform(1, 1.5)))


def pouch(rng: Generator) -> Mesh:
    size = rng.uniform((0.1, 0.08, 0.03), (0.28, 0.2, 0.08))
    return crumpled(cushion(*size, squareness=0.5), rng, 0.005, 0.12)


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


GOODS = (package, book, can, bottle, cup, mug, goblet, bowl, plate, vase, pan, kettle, ball, pouch)
TOOLS = (hammer, screwdriver, wrench, drill, parts_bin, composition)
PARTS = (bolt, nut, bearing, housing, tube, profile, shaft, motor, gear, bracket)
MAKERS = {maker.__name__: (maker,) for maker in GOODS + TOOLS + PARTS}
