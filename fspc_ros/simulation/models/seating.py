"""Chairs, stools, sofas and beds."""

import numpy as np
from numpy.random import Generator

from fspc_ros.simulation.mesh import (
    Mesh,
    around,
    box,
    crumpled,
    cushion,
    cylinder,
    fourfold,
    join,
    lathe,
    log_uniform,
    mirrored,
    moved,
    pick,
    ripples,
    rod,
    sheet,
    turned,
)


def legs(rng: Generator, width: float, depth: float, height: float, thickest: float = 0.05) -> Mesh:
    """Four legs under a top of this size: square, or round and splayed."""
    side = rng.uniform(0.02, thickest)
    x, y = (width - side) / 2, (depth - side) / 2
    if rng.random() < 0.55:
        return fourfold(box(side, side, height, x, y))
    splay = rng.uniform(0, 0.12) * height
    return fourfold(rod([(x, y, 0), (x - splay, y - splay, height)], side / 2))


def pedestal(rng: Generator, radius: float, height: float) -> Mesh:
    """A column on a disc or on spokes."""
    column = cylinder(rng.uniform(0.02, 0.045), height, sides=8)
    if rng.random() < 0.4:
        return join(column, lathe([(radius, 0), (radius, 0.015), (0, rng.uniform(0.02, 0.1))]))
    spoke = rod([(0, 0, rng.uniform(0.03, 0.2)), (radius, 0, 0.02)], 0.02)
    return join(column, around(spoke, pick(rng, 3, 4, 4)))


def _seat(rng: Generator, width: float, depth: float, top: float) -> Mesh:
    if rng.random() < 0.35:
        return box(width, depth, 0.03, z=top - 0.03)
    thickness = rng.uniform(0.04, 0.11)
    return cushion(width, depth, thickness, z=top - thickness, squareness=rng.uniform(0.4, 0.9))


def _padded_back(rng: Generator, width: float, height: float) -> Mesh:
    """A backrest standing on the origin, curved around the sitter."""
    back = cushion(width, rng.uniform(0.02, 0.1), height, squareness=rng.uniform(0.4, 0.9))
    back[..., 1] -= rng.uniform(0, 1.6) * back[..., 0] ** 2
    back[..., 0] *= 1 + rng.uniform(-0.3, 0.1) * back[..., 2] / height
    return back


def _back(rng: Generator, width: float, height: float) -> Mesh:
    posts = mirrored(box(0.03, 0.03, height, width / 2 - 0.02))
    style = pick(rng, "padded", "padded", "rails", "slats")
    if style == "padded":
        gap = pick(rng, 0, rng.uniform(0.15, 0.55)) * height
        pad = moved(_padded_back(rng, width, height - gap), z=gap)
        return join(pad, posts * (1, 1, 0.7)) if gap else pad
    rail = rng.uniform(0.04, 0.12)
    if style == "rails":
        levels = np.linspace(height - rail, 0.12, rng.integers(1, 4))
        return join(posts, *(box(width, 0.02, rail, z=z) for z in levels))
    places = np.linspace(-width / 2, width / 2, rng.integers(3, 8))[1:-1]
    slats = (box(0.15 / len(places), 0.015, height, x) for x in places)
    return join(posts, box(width, 0.025, rail, z=height - rail), *slats)


def _arms(rng: Generator, width: float, depth: float, seat: float) -> Mesh:
    x, top, reach = width / 2 + 0.02, seat + rng.uniform(0.16, 0.25), depth * rng.uniform(0.2, 0.45)
    rest = box(rng.uniform(0.03, 0.09), 2 * reach, 0.03, x, z=top)
    if rng.random() < 0.4:
        return mirrored(join(rest, box(0.025, 0.05, top - seat + 0.05, x, z=seat - 0.05)))
    loop = [(x, -reach, seat - 0.05), (x, -reach, top), (x, depth / 2, top)]
    return mirrored(join(rest, rod(loop, 0.015)))


def _sled(width: float, depth: float, height: float, closed: bool) -> Mesh:
    x, y = width / 2, depth / 2
    path = [(x, y, height), (x, -y, height), (x, -y, 0.012), (x, y, 0.012)]
    return mirrored(rod([*path, (x, y, height) if closed else (0, y, 0.012)], 0.012))


def dining_chair(rng: Generator) -> Mesh:
    width, depth, seat = rng.uniform((0.38, 0.38, 0.42), (0.54, 0.52, 0.5))
    back = turned(_back(rng, width, rng.uniform(0.3, 0.6)), x=-rng.uniform(0, 0.25))
    parts = [_seat(rng, width, depth, seat), moved(back, 0, depth / 2 - 0.02, seat - 0.03)]
    if rng.random() < 0.25:
        parts.append(_sled(width, depth, seat - 0.04, closed=rng.random() < 0.5))
    else:
        parts.append(legs(rng, width, depth, seat - 0.02))
    if rng.random() < 0.35:
        parts.append(_arms(rng, width, depth, seat))
    return join(*parts)


def high_backed_chair(rng: Generator) -> Mesh:
    width, depth, seat, height = rng.uniform((0.42, 0.42, 0.44, 0.45), (0.56, 0.55, 0.52, 0.72))
    back = turned(_padded_back(rng, width, height), x=-rng.uniform(0, 0.2))
    base = pick(rng, *[legs(rng, width, depth, seat - 0.05)] * 3, box(width, depth, seat - 0.05))
    return join(_seat(rng, width, depth, seat), moved(back, 0, depth / 2 - 0.03, seat - 0.06), base)


def office_chair(rng: Generator) -> Mesh:
    width, depth, seat, reach = rng.uniform((0.44, 0.42, 0.42, 0.26), (0.56, 0.54, 0.56, 0.35))
    gap, height = rng.uniform((0, 0.3), (0.16, 0.65))
    back = join(moved(_padded_back(rng, width, height), z=gap), box(0.07, 0.03, gap + 0.15, y=0.02))
    if rng.random() < 0.15:
        back = join(back, cushion(0.28, 0.07, 0.16, z=gap + height))
    spoke = rod([(0, 0, rng.uniform(0.1, 0.18)), (reach, 0, 0.07)], rng.uniform(0.016, 0.026))
    star = turned(around(join(spoke, box(0.05, 0.05, 0.06, reach)), 5), z=rng.uniform(0, 1.3))
    parts = [
        cushion(width, depth, 0.09, z=seat - 0.09, squareness=rng.uniform(0.4, 0.8)),
        moved(turned(back, x=-rng.uniform(0, 0.28)), 0, depth / 2, seat - 0.04),
        cylinder(0.028, seat - 0.15, z=0.08, sides=8),
        box(0.18, 0.25, 0.06, z=seat - 0.14),
        star,
    ]
    if rng.random() < 0.75:
        parts.append(_arms(rng, width, depth, seat))
    return join(*parts)


def tub_chair(rng: Generator) -> Mesh:
    """A shell that wraps around the seat, and falls towards the front."""
    radius, seat, height, fall = rng.uniform((0.23, 0.38, 0.25, 0.2), (0.38, 0.47, 0.5, 0.8))
    angle = np.linspace(-1, 1, 11) * rng.uniform(1.4, 2.1)
    rim = seat + height * (1 - fall * (angle / angle[-1]) ** 2)
    foot, wall = np.full(11, seat - 0.06), rng.uniform(0.01, 0.08)
    rings = [(radius * 0.9, foot), (radius, rim), (radius + wall, rim), (radius * 0.9 + wall, foot)]
    shell = sheet(np.array([np.c_[r * np.sin(angle), r * np.cos(angle), z] for r, z in rings]))
    base = pick(
        rng,
        legs(rng, 1.6 * radius, 1.6 * radius, seat - 0.05),
        pedestal(rng, radius, seat - 0.05),
        cylinder(radius, seat - 0.05),
    )
    return join(shell, base, cushion(2 * radius, 2 * radius, 0.09, z=seat - 0.09, squareness=0.4))


def stool(rng: Generator) -> Mesh:
    width, height = rng.uniform((0.28, 0.4), (0.42, 0.8))
    top = pick(rng, cylinder(width / 2, 0.05, z=height - 0.05), _seat(rng, width, width, height))
    if rng.random() < 0.35:
        return join(top, pedestal(rng, width * 0.6, height - 0.03))
    rungs = around(box(width * 0.8, 0.02, 0.02, 0, width * 0.38, height * 0.35), 4)
    return join(top, rungs, legs(rng, width * 0.85, width * 0.85, height - 0.03, 0.04))


def ottoman(rng: Generator) -> Mesh:
    width, stretch, height = rng.uniform((0.35, 1, 0.3), (0.7, 1.6, 0.48))
    return cushion(width * stretch, width, height, squareness=rng.uniform(0.4, 0.9))


def bench(rng: Generator) -> Mesh:
    width, depth, seat = rng.uniform((0.9, 0.3, 0.4), (2, 0.5, 0.48))
    parts = [_seat(rng, width, depth, seat), legs(rng, width * 0.9, depth, seat - 0.02, 0.08)]
    if rng.random() < 0.5:
        parts.append(
            moved(turned(_back(rng, 0.5, 0.4) * (2 * width, 1, 1), -0.15), 0, depth / 2, seat)
        )
    return join(*parts)


def _upholstered(rng: Generator, seats: int, corner: bool = False) -> Mesh:
    place, depth, seat, height = rng.uniform((0.48, 0.68, 0.38, 0.66), (0.75, 1, 0.48, 1))
    arm, lift, back, square = rng.uniform((0.06, 0, 0.12, 0.6), (0.26, 0.2, 0.26, 0.92))
    width, rear = place * seats, (depth - back) / 2
    parts = [
        box(width, depth - 0.04, seat - 0.1 - lift, z=lift),
        cushion(width + arm, back, height - lift - 0.05, 0, rear, lift, 0.9),
        legs(rng, width + arm, depth - 0.05, lift + 0.02),
    ]
    pads = pick(rng, 1, seats, seats)
    lean = turned(
        cushion(width / pads, 0.18, height - seat, squareness=square), -rng.uniform(0.1, 0.4)
    )
    for x in (np.arange(pads) + 0.5) * width / pads - width / 2:
        parts.append(cushion(width / pads, depth - back, 0.2, x, -back / 2, seat - 0.2, square))
        parts.append(moved(lean, x, rear - back, seat - 0.02))
    if rng.random() < 0.88:
        top = min(height, seat + rng.uniform(0.1, 0.35))
        parts.append(mirrored(cushion(arm, depth, top - lift, (width + arm) / 2, 0, lift, square)))
    if corner:
        side, length = pick(rng, -1, 1), rng.uniform(0.6, 1.5)
        y = -(depth + length) / 2 + 0.1
        parts.append(cushion(0.8, length, seat - lift, side * (width / 2 - 0.35), y, lift, 0.9))
        if rng.random() < 0.6:
            parts.append(
                cushion(
                    back,
                    length + depth,
                    height - lift,
                    side * width / 2,
                    0.05 - length / 2,
                    lift,
                    0.8,
                )
            )
    return crumpled(join(*parts), rng, rng.uniform(0, 0.008), 0.6)


def armchair(rng: Generator) -> Mesh:
    return _upholstered(rng, 1)


def sofa(rng: Generator) -> Mesh:
    return _upholstered(rng, pick(rng, 2, 2, 3))


def corner_sofa(rng: Generator) -> Mesh:
    return _upholstered(rng, pick(rng, 3, 4), corner=True)


def _plump(rng: Generator, seats: int) -> Mesh:
    """Overstuffed and sagging."""
    size = np.append(rng.uniform(0.95, 1.12, 2), rng.uniform(1, 1.15))
    return crumpled(_upholstered(rng, seats) * size, rng, rng.uniform(0.012, 0.03), 0.55)


def plump_armchair(rng: Generator) -> Mesh:
    return _plump(rng, 1)


def plump_sofa(rng: Generator) -> Mesh:
    return _plump(rng, pick(rng, 2, 3, 3))


def _bedstead_end(rng: Generator, width: float, height: float) -> Mesh:
    if rng.random() < 0.65:
        return box(width, 0.06, height)
    slats = (box(0.04, 0.03, height, x) for x in np.arange(-width / 2, width / 2, 0.13))
    posts = mirrored(box(0.07, 0.07, height + rng.uniform(0, 0.3), width / 2))
    return join(posts, box(width, 0.05, 0.08, z=height - 0.08), *slats)


def _duvet(rng: Generator, width: float, length: float, top: float) -> Mesh:
    """From smooth to thrown back in heaps, and hanging over three sides."""
    x, y = np.meshgrid(np.linspace(-1.3, 1.3, 30), np.linspace(-1.3, rng.uniform(0.3, 0.95), 28))
    over = np.maximum(np.maximum(np.abs(x), -y) - 1, 0) / 0.3
    z = top + 0.04 - over * top * rng.uniform(0.3, 1)
    x, y = (np.clip(1.04 * along, -1.04, 1.04) + 0.04 * along * over for along in (x, y))
    grid = np.dstack([x * width / 2, y * length / 2, z])
    folds = ripples(grid, rng, rng.uniform(0.35, 0.9)) * log_uniform(rng, 0.006, 0.07)
    folds[..., 2] = np.abs(folds[..., 2])
    return crumpled(sheet(grid + folds * (0.5, 0.5, 1)), rng, rng.uniform(0.002, 0.012), 0.2)


def bed(rng: Generator) -> Mesh:
    width, length, top, lift = rng.uniform((0.9, 1.9, 0.4, 0), (1.95, 2.15, 0.7, 0.2))
    parts = [
        box(width, length, top - 0.15 - lift, z=lift),
        legs(rng, width, length, lift + 0.02, 0.08),
        cushion(width, length, 0.25, z=top - 0.25, squareness=0.9),
    ]
    if rng.random() < 0.8:
        parts.append(moved(_bedstead_end(rng, width, top + rng.uniform(0.15, 0.8)), y=length / 2))
    if rng.random() < 0.3:
        parts.append(moved(_bedstead_end(rng, width, top + rng.uniform(0, 0.3)), y=-length * 0.54))
    if rng.random() < 0.88:
        parts.append(_duvet(rng, width, length, top))
    return join(*parts)


MAKERS = {
    "chair": (*[dining_chair] * 3, office_chair, office_chair, high_backed_chair, tub_chair),
    "armchair": (armchair, plump_armchair),
    "stool": (stool,),
    "ottoman": (ottoman,),
    "bench": (bench,),
    "sofa": (sofa, sofa, plump_sofa, plump_sofa, corner_sofa),
    "bed": (bed,),
}
