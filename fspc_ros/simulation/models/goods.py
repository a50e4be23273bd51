"""Packages and tableware."""

import numpy as np
from numpy.random import Generator

from fspc_ros.simulation.mesh import (
    Mesh,
    box,
    crumpled,
    cushion,
    join,
    lathe,
    log_uniform,
    pick,
    rod,
    scaled,
    vessel,
)


def _handle(radius: float, height: float) -> Mesh:
    angle = np.linspace(-np.pi / 2, np.pi / 2, 5)
    x, z = radius * 0.92 + 0.36 * height * np.cos(angle), height * (0.52 + 0.3 * np.sin(angle))
    return rod(list(np.c_[x, 0 * x, z]), 0.06 * height, 5)


def package(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.06, 0.03, 0.08), (0.24, 0.12, 0.32))
    size = width, depth, height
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
    return crumpled(cushion(1, 1, 1, squareness=0.5) * size, rng, 0.005, 0.12)


GOODS = (package, book, can, bottle, cup, mug, goblet, bowl, plate, vase, pan, kettle, ball, pouch)
MAKERS = {maker.__name__: (maker,) for maker in GOODS}
