"""Hashes, and a cache by them, for compiled code."""

from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Longs
from actr_parse.compiled import inner


class Cache(NamedTuple):
    """Stretches of numbers by key. It forgets everything whenever it is full."""

    entries: Longs  # [slot]: a key, and where its stretch starts
    used: Longs  # slots and numbers
    numbers: Floats
    bits: Longs  # the same memory as `numbers`


def empty_cache(slots: int, size: int) -> Cache:
    """`slots` is a power of two."""
    numbers = np.empty(size)
    entries, used = np.zeros((slots, 2), np.int64), np.zeros(2, np.int64)
    return Cache(entries, used, numbers, numbers.view(np.int64))


@inner
def mix(code: int, value: int) -> int:
    """One round of a 64-bit hash."""
    code = (code ^ value) * 0x2545F4914F6CDD1D
    return code ^ code >> 29 & 0x7FFFFFFFF


@inner
def find_slot(entries: Longs, key: int) -> int:
    """The row of `entries` that starts with an odd `key`, or the empty one where it belongs."""
    slot = key >> 8 & len(entries) - 1
    while entries[slot, 0] != key and entries[slot, 0] != 0:
        slot = slot + 1 & len(entries) - 1
    return slot


@inner
def make_space(cache: Cache, keys: int, size: int) -> None:
    """Call before looking up so many keys, with `size` numbers in all."""
    if 2 * (cache.used[0] + keys) > len(cache.entries) or cache.used[1] + size > len(cache.numbers):
        cache.entries[:] = 0
        cache.used[:] = 0


@inner
def look_up(cache: Cache, key: int, size: int) -> tuple[int, bool]:
    """Where the numbers for `key` are or belong, and whether they are there already."""
    entries, slot = cache.entries, find_slot(cache.entries, key | 1)
    known = entries[slot, 0] != 0
    if not known:
        entries[slot, 0], entries[slot, 1] = key | 1, cache.used[1]
        cache.used[0] += 1
        cache.used[1] += size
    return entries[slot, 1], known
