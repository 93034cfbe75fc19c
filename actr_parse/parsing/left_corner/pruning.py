"""What keeps a wide beam cheap: pruning without sorting, and merging."""

import numpy as np

from actr_parse.arrays import Floats, Ints, Longs
from actr_parse.compiled import inner
from actr_parse.hashing import find_slot
from actr_parse.transitions.left_corner.state import DEPTH, PREVIOUS, WIDTH, slots_hash


@inner(fastmath=True)
def highest(scores: Floats) -> float:
    found = 0.0
    for place in range(len(scores)):
        found = max(found, scores[place])
    return found


@inner
def most_probable(scores: Floats, width: int, floor: float, chosen: Longs) -> int:
    """Fill `chosen` with the places of the `width` highest scores above the floor; how many.

    They keep their order, and ties go to the first.
    """
    high, spare = highest(scores), width
    low = high * floor
    if _count_above(scores, low) > width:
        for _ in range(60):  # bisection needs no sorting, and its counts are vectorised
            middle = np.sqrt(low) * np.sqrt(high) if low else high * 1e-6
            above = _count_above(scores, middle)
            low, high = (middle, high) if above > width else (low, middle)
            if above == width:
                break
        spare = width - _count_above(scores, high)
    size = 0
    for place in range(len(scores)):
        if scores[place] > high or (scores[place] > low and spare > 0):
            spare -= scores[place] <= high
            chosen[size] = place
            size += 1
    return size


@inner
def _count_above(scores: Floats, level: float) -> int:
    count = 0
    for place in range(len(scores)):
        count += scores[place] > level
    return count


@inner
def copy_row(source: Ints, target: Ints) -> None:
    for slot in range(WIDTH):
        target[slot] = source[slot]


@inner
def merge(rows: Ints, belief: Floats, owners: Longs, best: Floats) -> int:
    """Parses in the same state pool their belief, and keep the history of the most probable.

    Gives how many are left, at the start. `owners` and `best` are room to work in.
    """
    size = 16
    while size < 3 * len(rows):
        size *= 2
    owners[:size] = 0
    kept = 0
    for i in range(len(rows)):
        key, own = slots_hash(rows[i], DEPTH, PREVIOUS) | 1, belief[i]
        slot = find_slot(owners[:size], key)
        if owners[slot, 0] == 0:
            owners[slot, 0], owners[slot, 1], belief[kept], best[kept] = key, kept, 0.0, -1.0
            kept += 1
        owner = owners[slot, 1]
        belief[owner] += own
        if own > best[owner]:
            best[owner] = own
            if owner != i:
                copy_row(rows[i], rows[owner])
    return kept
