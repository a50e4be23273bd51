"""Tables, desks and storage."""

import numpy as np
from numpy.random import Generator

from fspc_ros.simulation.mesh import (
    Mesh,
    box,
    crumpled,
    cushion,
    cylinder,
    fourfold,
    join,
    lathe,
    mirrored,
    moved,
    pick,
    scaled,
    tray,
    turned,
)
from fspc_ros.simulation.models.seating import legs, pedestal


def _table(rng: Generator, width: float, depth: float, height: float) -> Mesh:
    thickness, inset = rng.uniform((0.018, 0), (0.06, 0.25))
    under, x, y = height - thickness, width * (1 - inset), depth * (1 - inset)
    parts = [box(width, depth, thickness, z=under)]
    style = pick(rng, "legs", "legs", "apron", "apron", "panels", "posts", "loops")
    if style in ("legs", "apron"):
        parts.append(legs(rng, x, y, under, 0.085))
    if style == "apron":
        parts.append(box(x - 0.03, y - 0.03, 0.08, z=under - 0.08))
    if style == "panels":
        parts.append(mirrored(box(0.03, y, under, x / 2 - 0.015)))
    if style == "posts":
        parts.append(mirrored(join(box(0.07, 0.07, under, x * 0.42), box(0.07, y, 0.04, x * 0.42))))
    if style == "loops":
        parts += [
            fourfold(box(0.04, 0.04, under, x / 2, y / 2)),
            mirrored(box(0.04, y, 0.04, x / 2)),
        ]
    return join(*parts)


def dining_table(rng: Generator) -> Mesh:
    return _table(rng, *rng.uniform((0.7, 0.6, 0.7), (2.2, 1.1, 0.79)))


def meeting_table(rng: Generator) -> Mesh:
    return _table(rng, *rng.uniform((1.8, 0.8, 0.71), (4, 1.5, 0.77)))


def round_table(rng: Generator) -> Mesh:
    radius, height = rng.uniform(0.3, 0.75), pick(rng, 0.72, 0.75, 0.76, rng.uniform(0.5, 1.1))
    base = pick(
        rng, pedestal(rng, radius * 0.6, height), legs(rng, radius * 1.3, radius * 1.3, height)
    )
    table = join(cylinder(radius, 0.03, z=height - 0.025, sides=24), base)
    return scaled(table, pick(rng, 1, 1, rng.uniform(1.2, 2)))


def covered_table(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.8, 0.7, 0.71), (2.2, 1.1, 0.78))
    hem = rng.uniform(0.12, 0.6)
    cloth = lathe([(1.04, height - hem), (1, height), (0, height)], 40, pick(rng, 0, 0.9, 0.9))
    frame = legs(rng, width * 0.65, depth * 0.65, height - 0.02, 0.08)
    return join(crumpled(scaled(cloth, width / 2, depth / 2), rng, 0.004, 0.2), frame)


def coffee_table(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.45, 0.4, 0.32), (1.3, 0.75, 0.55))
    table = _table(rng, width, depth, height)
    return pick(rng, table, join(table, box(width * 0.85, depth * 0.85, 0.02, z=height * 0.3)))


def _desk(rng: Generator, width: float, depth: float, height: float) -> Mesh:
    parts = [_table(rng, width, depth, height)]
    if rng.random() < 0.5:
        parts.append(box(width - 0.06, 0.02, 0.4, 0, depth / 2 - 0.06, height - 0.43))
    for side in (-1, 1):
        if width > 1.15 and rng.random() < 0.3:
            drawers = carcass(rng, 0.4, depth - 0.06, height - 0.03, 3, 1)
            parts.append(moved(drawers, side * (width / 2 - 0.22)))
    return join(*parts)


def desk(rng: Generator) -> Mesh:
    return _desk(rng, *rng.uniform((0.9, 0.55, 0.7), (2.2, 0.85, 0.78)))


def corner_desk(rng: Generator) -> Mesh:
    """An L, or a U."""
    width, depth, height, length = rng.uniform((1.5, 0.55, 0.7, 0.7), (3, 0.8, 0.77, 1.8))
    wing = turned(_desk(rng, length, depth, height), z=-np.pi / 2)
    wing = moved(wing, (width - depth) / 2, -(depth + length) / 2)
    wings = mirrored(wing) if width > 2.7 else scaled(wing, pick(rng, -1, 1))
    return join(_desk(rng, width, depth, height), wings)


def carcass(
    rng: Generator, width: float, depth: float, height: float, rows: int, columns: int
) -> Mesh:
    """A closed body with a grid of doors or drawers, on a plinth, on legs or on nothing."""
    lift = pick(rng, 0, 0, rng.uniform(0.05, 0.16))
    parts = [box(width, depth, height - lift, z=lift)]
    if lift:
        parts.append(pick(rng, legs(rng, width, depth, lift), box(width, depth - 0.1, lift)))
    wide, tall = width / columns, (height - lift) / rows
    front = box(wide - 0.012, 0.018, tall - 0.012, y=-depth / 2 - 0.009)
    if rng.random() < 0.7:
        grip = box(0.12, 0.03, 0.015) if wide > tall else box(0.015, 0.03, 0.14, wide * 0.35)
        front = join(front, moved(grip, 0, -depth / 2 - 0.03, tall * 0.55))
    for row, column in np.ndindex(rows, columns):
        x = (column + 0.5) * wide - width / 2
        parts.append(moved(scaled(front, (-1) ** column), x, 0, lift + row * tall))
    if rng.random() < 0.4:
        parts.append(box(width + 0.03, depth + 0.04, 0.025, 0, -0.02, height - 0.02))
    return join(*parts)


def low_cabinet(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.4, 0.35, 0.5), (1.8, 0.6, 1.15))
    return carcass(rng, width, depth, height, pick(rng, 1, 1, 2), round(width / 0.45))


def filing_cabinet(rng: Generator) -> Mesh:
    rows = rng.integers(2, 6)
    width = pick(rng, rng.uniform(0.36, 0.48), rng.uniform(0.75, 1.05))
    return carcass(
        rng, width, rng.uniform(0.45, 0.65), rows * rng.uniform(0.28, 0.35), int(rows), 1
    )


def wardrobe(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.5, 0.4, 1.6), (2, 0.65, 2.3))
    return carcass(rng, width, depth, height, pick(rng, 1, 1, 2), round(width / 0.5))


def wall_cabinet(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.5, 0.28, 0.38), (2.6, 0.42, 0.95))
    count = round(width / 0.45)
    door = box(width / count - 0.012, 0.02, height, y=-depth / 2)
    doors = (moved(door, (i + 0.5) * width / count - width / 2) for i in range(count))
    return join(box(width, depth, height), *doors)


def dresser(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.7, 0.4, 0.7), (1.6, 0.55, 1.3))
    return carcass(rng, width, depth, height, round(height / 0.23), 1 + (width > 1.1))


def night_stand(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.35, 0.32, 0.42), (0.65, 0.5, 0.72))
    if rng.random() < 0.6:
        return carcass(rng, width, depth, height, pick(rng, 1, 2, 3), 1)
    drawer, shelf = box(width, depth, 0.16, z=height - 0.16), box(width, depth, 0.02, z=0.12)
    return join(drawer, shelf, legs(rng, width, depth, height - 0.1))


def counter(rng: Generator) -> Mesh:
    return _counter(rng, *rng.uniform((0.9, 0.55, 0.84), (3.2, 0.68, 0.94)))


def corner_counter(rng: Generator) -> Mesh:
    width, depth, height, length = rng.uniform((1.4, 0.55, 0.86, 0.6), (3, 0.66, 0.94, 1.8))
    wing = turned(_counter(rng, length, depth, height), z=-np.pi / 2)
    wing = moved(wing, (width - depth) / 2, -(depth + length) / 2)
    return join(_counter(rng, width, depth, height), scaled(wing, pick(rng, -1, 1)))


def _counter(rng: Generator, width: float, depth: float, height: float) -> Mesh:
    body = carcass(rng, width, depth - 0.05, height - 0.04, pick(rng, 1, 2), round(width / 0.5))
    splash = box(width, 0.02, rng.uniform(0.01, 0.15), 0, depth / 2 - 0.01, height)
    return join(body, box(width, depth, 0.04, z=height - 0.04), splash)


def _books(rng: Generator, width: float, depth: float, room: float) -> list[Mesh]:
    """Runs of books along one shelf, with gaps."""
    runs, x, fill = [], -width / 2 + 0.02, rng.uniform(0.3, 1.2)
    while (run := rng.uniform(0.04, 0.25)) < width / 2 - x:
        if rng.random() < fill:
            deep, tall = depth * rng.uniform(0.55, 0.95), room * rng.uniform(0.35, 0.9)
            runs.append(box(run, deep, tall, x + run / 2, (depth - deep) / 2 - 0.02))
        x += run
    return runs


def bookshelf(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.5, 0.24, 0.7), (1.3, 0.42, 2.25))
    bays = pick(rng, 1, 1, 1, 2, 3)
    width *= bays**0.7
    levels = np.linspace(0.05, height - 0.025, round(height / rng.uniform(0.28, 0.42)) + 1)
    parts = [box(0.025, depth, height, x) for x in np.linspace(-width / 2, width / 2, bays + 1)]
    parts += [box(width, depth, 0.025, z=z) for z in levels]
    if rng.random() < 0.75:
        parts.append(box(width, 0.01, height, y=depth / 2))
    if height > 1.5 and rng.random() < 0.2:
        parts.append(box(width, depth, levels[2]))
    if rng.random() < 0.85:
        for z in levels[:-1]:
            parts += [
                moved(run, z=z + 0.025) for run in _books(rng, width, depth, levels[1] - 0.07)
            ]
    return join(*parts)


def open_shelves(rng: Generator) -> Mesh:
    """Empty compartments, which a room fills with things of their own."""
    width, depth, height = rng.uniform((0.6, 0.28, 0.6), (2.4, 0.45, 2.2))
    levels = np.linspace(0.04, height - 0.03, round(height / rng.uniform(0.33, 0.48)) + 1)
    sides = np.linspace(-width / 2, width / 2, round(width / rng.uniform(0.38, 0.9)) + 1)
    back = [box(width, 0.01, height, y=depth / 2)] * (rng.random() < 0.7)
    boards = (box(width, depth, 0.03, z=z) for z in levels)
    return join(*boards, *(box(0.03, depth, height, x) for x in sides), *back)


def rack(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.6, 0.3, 0.8), (1.8, 0.6, 2.1))
    levels = np.linspace(0.1, height - 0.03, round(height / rng.uniform(0.38, 0.55)) + 1)
    posts = fourfold(box(0.035, 0.035, height, width / 2, depth / 2))
    return join(posts, *(box(width, depth, 0.03, z=z) for z in levels))


def wall_shelf(rng: Generator) -> Mesh:
    """Boards on rails, with books."""
    width, depth, pitch = rng.uniform((0.6, 0.2, 0.3), (2.4, 0.36, 0.42))
    count = rng.integers(1, 4)
    parts = [mirrored(box(0.03, 0.02, count * pitch, width * 0.4, depth / 2))]
    for z in np.arange(count) * pitch:
        row = join(box(width, depth, 0.025), *_books(rng, width, depth, pitch))
        parts.append(moved(row, z=z))
    return join(*parts)


def cart(rng: Generator) -> Mesh:
    width, depth, height = rng.uniform((0.5, 0.35, 0.7), (1, 0.6, 1))
    levels = np.linspace(0.12, height - 0.06, rng.integers(2, 4))
    wheels = fourfold(cushion(0.09, 0.04, 0.09, width / 2, depth / 2, squareness=0))
    trays = (moved(tray(width, depth, 0.06, 0.015), z=z) for z in levels)
    return join(wheels, fourfold(box(0.025, 0.025, height, width / 2, depth / 2)), *trays)


def partition(rng: Generator) -> Mesh:
    width, height = rng.uniform((0.8, 1.1), (2, 1.9))
    return join(
        box(width, 0.05, height - 0.05, z=0.05), mirrored(box(0.04, 0.3, 0.05, width * 0.4))
    )


MAKERS = {
    "table": (dining_table, dining_table, meeting_table, round_table, covered_table),
    "coffee_table": (coffee_table,),
    "desk": (desk, desk, corner_desk),
    "cabinet": (low_cabinet, filing_cabinet),
    "wardrobe": (wardrobe,),
    "wall_cabinet": (wall_cabinet,),
    "dresser": (dresser,),
    "night_stand": (night_stand,),
    "counter": (counter, counter, corner_counter),
    "bookshelf": (bookshelf, bookshelf, open_shelves),
    "rack": (rack,),
    "wall_shelf": (wall_shelf,),
    "cart": (cart,),
    "partition": (partition,),
}
