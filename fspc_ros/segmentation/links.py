"""Which other parts each part is compared with: those it touches most, then those nearest to it."""

import numpy as np

from fspc_ros.geometry.bits import WORD, bits_below, in_words, lowest_bit
from fspc_ros.geometry.cells import Cells, around, columns_of
from fspc_ros.geometry.jit import f32, finite_kernel, kernel
from fspc_ros.segmentation.context import floor_cells
from fspc_ros.segmentation.parts import AREA, BORDER, DOWN, HEADINGS, UP, Parts

_UNTOUCHED_SLOTS = 2  # kept for near parts, since occlusion cuts objects in two
_OCTAGON = np.array([*range(0, HEADINGS, HEADINGS // 8), UP, DOWN])


def links_of(parts: Parts, slots: int) -> tuple[np.ndarray, np.ndarray]:
    """Linked parts (P, slots), padded with the part itself, and the contact with each, or -1."""
    centres = parts.sums[:, 1:4] / parts.sums[:, [AREA]]
    outlines = np.column_stack([parts.reach[:, _OCTAGON], centres]).astype(np.float32, order="C")
    longest_first = np.argsort(-parts.contact_sums[:, BORDER], kind="stable")
    return _link(parts.contacts, longest_first, outlines, floor_cells(centres), slots)


@kernel
def _link(
    contacts: np.ndarray, order: np.ndarray, outlines: np.ndarray, cells: Cells, slots: int
) -> tuple[np.ndarray, np.ndarray]:
    linked = np.empty((len(outlines), slots), np.int64)
    contact_of = np.full((len(outlines), slots), -1, np.int64)
    filled = np.zeros(len(outlines), np.int64)
    for contact in order:
        for side in range(2):
            part = contacts[contact, side]
            if filled[part] < slots - _UNTOUCHED_SLOTS:
                linked[part, filled[part]] = contacts[contact, 1 - side]
                contact_of[part, filled[part]] = contact
                filled[part] += 1

    taken_by = np.full(len(outlines), -1, np.int64)
    best = np.empty(slots, np.float32)
    for cell in range(len(cells.starts) - 1):
        candidates = around(cells, cell)
        columns = columns_of(outlines, candidates)
        gaps = np.full(in_words(len(candidates)), np.inf, np.float32)
        for member in range(cells.starts[cell], cells.starts[cell + 1]):
            part = cells.members[member]
            first = filled[part]
            taken_by[part] = part
            for slot in range(slots):
                if slot < first:
                    taken_by[linked[part, slot]] = part
                else:
                    linked[part, slot], best[slot] = part, 1.0
            _gaps(outlines[part], columns, gaps)
            for start in range(0, len(gaps), WORD):
                bits = bits_below(gaps, start, best[-1])
                while bits:
                    i, slot = start + lowest_bit(bits), slots - 1
                    bits &= bits - 1
                    if gaps[i] < best[-1] and taken_by[candidates[i]] != part:
                        while slot > first and best[slot - 1] > gaps[i]:
                            best[slot], linked[part, slot] = best[slot - 1], linked[part, slot - 1]
                            slot -= 1
                        best[slot], linked[part, slot] = gaps[i], candidates[i]
    return linked, contact_of


@finite_kernel
def _gaps(own: np.ndarray, others: np.ndarray, gaps: np.ndarray) -> None:
    """The gap between octagonal prisms, plus a little of that between centres to break ties."""
    for i in range(others.shape[1]):
        gap = f32(0)
        for side in range(10):
            opposite = (side + 4) % 8 if side < 8 else 17 - side
            apart = -own[side] - others[opposite, i]
            gap = apart if apart > gap else gap
        dx, dy, dz = others[10, i] - own[10], others[11, i] - own[11], others[12, i] - own[12]
        gaps[i] = gap + f32(0.2) * np.sqrt(dx * dx + dy * dy + dz * dz)
