"""What keeps a wide beam cheap: remembered retrievals, pruning without sorting, and merging."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from actr_parse.memory.activation import Floats
from actr_parse.memory.focus import Singles
from actr_parse.transitions.left_corner_state import DEPTH, PREVIOUS, WIDTH, Ints, mix, slots_hash

Longs = NDArray[np.int64]

_CACHE_SLOTS = 2**17
_CACHE_SHARES = 2**22


class Cache(NamedTuple):
    """Shares by cue values. Parses that differ only deep in the store ask the same question."""

    keys: Longs
    places: Longs
    used: Longs  # slots and shares
    shares: Floats
    work: Singles


def empty_cache(chunks: int, outcomes: int) -> Cache:
    keys, places = np.zeros((2, _CACHE_SLOTS), np.int64)
    shares = np.empty(max(_CACHE_SHARES, outcomes))
    return Cache(keys, places, np.zeros(2, np.int64), shares, np.empty(chunks, np.float32))


@njit(cache=True, inline="always")
def look_up(cache: Cache, key: int, size: int) -> tuple[int, bool]:
    """Where the shares for `key` are or belong, and whether they are there already."""
    key |= 1
    if 2 * cache.used[0] > _CACHE_SLOTS or cache.used[1] + size > len(cache.shares):
        cache.keys[:] = 0
        cache.used[:] = 0
    slot = key >> 8 & _CACHE_SLOTS - 1
    while cache.keys[slot] != key and cache.keys[slot] != 0:
        slot = slot + 1 & _CACHE_SLOTS - 1
    known = cache.keys[slot] == key
    if not known:
        cache.keys[slot], cache.places[slot] = key, cache.used[1]
        cache.used[0] += 1
        cache.used[1] += size
    return cache.places[slot], known


@njit(cache=True, inline="always")
def ask(slots: Longs, row: Ints, query: Ints, key: int) -> int:
    """Fill `query` with the row's cues, and hash them."""
    key = mix(key, 1)
    for cue in range(len(query)):
        query[cue] = row[slots[cue]]
        key = mix(key, query[cue])
    return key


@njit(cache=True)
def most_probable(scores: Floats, width: int, floor: float) -> Longs:
    """The places of the `width` highest scores above the floor, in order; ties to the first."""
    highest = 0.0
    for score in scores:
        highest = max(highest, score)
    low, high, spare = highest * floor, highest, width
    if _count_above(scores, low) > width:
        for _ in range(60):  # bisection needs no sorting, and its counts are vectorised
            middle = np.sqrt(low) * np.sqrt(high) if low else high * 1e-6
            above = _count_above(scores, middle)
            low, high = (middle, high) if above > width else (low, middle)
            if above == width:
                break
        spare = width - _count_above(scores, high)
    chosen, size = np.empty(min(width, len(scores)), np.int64), 0
    for place in range(len(scores)):
        if scores[place] > high or (scores[place] > low and spare > 0):
            spare -= scores[place] <= high
            chosen[size] = place
            size += 1
    return chosen[:size]


@njit(cache=True, inline="always")
def _count_above(scores: Floats, level: float) -> int:
    count = 0
    for place in range(len(scores)):
        count += scores[place] > level
    return count


@njit(cache=True)
def merged(rows: Ints, belief: Floats) -> tuple[Ints, Floats]:
    """Parses in the same state pool their belief, and keep the history of the most probable."""
    size = 16
    while size < 3 * len(rows):
        size *= 2
    keys, owners = np.zeros(size, np.int64), np.empty(size, np.int64)
    best, kept = np.empty(len(rows)), 0
    for i in range(len(rows)):
        key, own = slots_hash(rows[i], DEPTH, PREVIOUS) | 1, belief[i]
        slot = key >> 8 & size - 1
        while keys[slot] != key and keys[slot] != 0:
            slot = slot + 1 & size - 1
        if keys[slot] == 0:
            keys[slot], owners[slot], belief[kept], best[kept] = key, kept, 0.0, -1.0
            kept += 1
        owner = owners[slot]
        belief[owner] += own
        if own > best[owner]:
            best[owner] = own
            for field in range(WIDTH):
                rows[owner, field] = rows[i, field]
    return rows[:kept], belief[:kept]
