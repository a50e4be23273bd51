"""Joining parts whose links say that they belong together."""

import numpy as np

from fspc_ros.geometry.grouping import number_keys
from fspc_ros.geometry.jit import kernel


def merge_groups(linked: np.ndarray, affinity: np.ndarray, least: float) -> tuple[np.ndarray, int]:
    """Each part's group, and the number of groups, from the probabilities (P, slots) of its links.

    Likeliest link first, two groups join if the mean over all links between them is above `least`.
    So one wrong link cannot chain two objects together.
    """
    flat = affinity.ravel()
    likely = np.flatnonzero(flat > least)
    roots = _agglomerate(linked, flat, likely[np.argsort(-flat[likely])], least)
    group_of_part, count, _ = number_keys(roots)
    return group_of_part, count


@kernel
def _agglomerate(
    linked: np.ndarray, affinity: np.ndarray, order: np.ndarray, least: float
) -> np.ndarray:
    count, slots = linked.shape
    targets = linked.ravel()
    # The ends of links, chained part by part. End 2 * link is the source, the next the target.
    first_end, next_end = np.full(count, -1), np.empty(2 * len(targets), np.int64)
    for end in range(len(next_end)):
        part = targets[end >> 1] if end & 1 else (end >> 1) // slots
        next_end[end], first_end[part] = first_end[part], end
    root, ring, sizes = np.arange(count), np.arange(count), np.ones(count, np.int64)

    for link in order:
        small, large = root[link // slots], root[targets[link]]
        if small == large:
            continue
        if sizes[small] > sizes[large]:
            small, large = large, small
        lead, part = 0.0, small
        for _ in range(sizes[small]):
            end = first_end[part]
            while end >= 0:
                if root[(end >> 1) // slots if end & 1 else targets[end >> 1]] == large:
                    lead += affinity[end >> 1] - least
                end = next_end[end]
            part = ring[part]
        if lead > 0:
            for _ in range(sizes[small]):
                root[part], part = large, ring[part]
            ring[small], ring[large] = ring[large], ring[small]
            sizes[large] += sizes[small]
    return root
