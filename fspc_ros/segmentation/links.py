"""Which other parts each part is compared with: those it touches most, then those nearest to it."""

import numpy as np

from fspc_ros.geometry.bits import in_words, keep_smallest
from fspc_ros.geometry.cells import Cells, around, columns_of
from fspc_ros.geometry.jit import f32, finite_kernel, kernel
from fspc_ros.segmentation.context import floor_cells
from fspc_ros.segmentation.parts import AREA, BORDER, DOWN, HEADINGS, UP, Parts

_UNTOUCHED_SLOTS = 2  # kept for near parts, since occlusion cuts objects in two
_FARTHEST = 1.0  # scene units: the widest gap that a link spans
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

    place_of = np.zeros(len(outlines), np.int64)  # among the candidates
    best, places = np.empty(slots, np.float32), np.empty(slots, np.int64)
    for cell in range(len(cells.starts) - 1):
        candidates = around(cells, cell)
        for place in range(len(candidates)):
            place_of[candidates[place]] = place
        columns = columns_of(outlines, candidates)
        gaps = np.full(in_words(len(candidates)), np.inf, np.float32)
        for member in range(cells.starts[cell], cells.starts[cell + 1]):
            part = cells.members[member]
            first = filled[part]
            _gaps(outlines[part], columns, gaps)
            gaps[place_of[part]] = np.inf
            for slot in range(slots):
                best[slot], places[slot] = _FARTHEST, place_of[part]
            for touched in linked[part, :first]:
                if place_of[touched] < len(candidates) and candidates[place_of[touched]] == touched:
                    gaps[place_of[touched]] = np.inf
            keep_smallest(gaps, best[first:], places[first:])
            for slot in range(first, slots):
                linked[part, slot] = candidates[places[slot]]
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
