"""The model's own declarative memory, and the search of it: pyactr's equations, compiled."""

from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.compiled import inner
from actr_parse.reading.draws import ACTIVATION, logistic
from actr_parse.reading.engine.rules import NONE, UNSET

CHUNKS, USES = range(2)


class Memory(NamedTuple):
    sizes: Ints  # how many chunks and uses it holds
    chunks: Ints  # [chunk, slot]
    last_use: Ints  # [chunk]
    use_time: Floats
    use_before: Ints  # [use]: the same chunk's use before it, or −1
    boosts: Floats  # [chunk], to work in


class Activation(NamedTuple):
    """pyactr's settings, and each buffer's weight as a source."""

    decay: float
    noise: float
    threshold: float
    latency_factor: float
    latency_exponent: float
    strength: float
    mismatch_penalty: float
    learns: bool
    optimised: bool
    partial: bool
    restricted: bool
    least_fan: int  # 1 where the cue counts in its own fan
    weights: Floats


@inner(forceinline=True)
def plain(value: int) -> int:
    """The three kinds of nothing as one."""
    return max(value, NONE)


@inner(forceinline=True)
def is_value(held: int, wanted: int) -> bool:
    return held == wanted or (wanted == NONE and held == UNSET)


@inner
def store(memory: Memory, held: Ints, buffer: int, now: float) -> bool:
    """Add a use of the buffer's chunk, which merges with an equal one. False if memory is full."""
    chunks, count, use = memory.chunks, memory.sizes[CHUNKS], memory.sizes[USES]
    if use == len(memory.use_time):
        return False
    found = count
    for chunk in range(count):
        slot = 0
        while slot < chunks.shape[1] and plain(chunks[chunk, slot]) == plain(held[buffer, slot]):
            slot += 1
        if slot == chunks.shape[1]:
            found = chunk
            break
    if found == count:
        for slot in range(chunks.shape[1]):
            chunks[found, slot] = held[buffer, slot]
        memory.last_use[found] = -1
        memory.sizes[CHUNKS] += 1
    memory.use_time[use], memory.use_before[use] = now, memory.last_use[found]
    memory.last_use[found] = use
    memory.sizes[USES] += 1
    return True


@inner(forceinline=True)
def base_level(memory: Memory, settings: Activation, chunk: int, now: float) -> float:
    """ln Σ t^(−d) over the uses before now; −∞ if there is none."""
    if not settings.learns:
        return 0.0
    use, odds, count, youngest = memory.last_use[chunk], 0.0, 0, np.inf
    while use >= 0:
        age = now - memory.use_time[use]
        if age > 0 or settings.decay == 0:
            odds += 1 / np.sqrt(age) if settings.decay == 0.5 else age**-settings.decay
            count, youngest = count + 1, min(youngest, age)
        use = memory.use_before[use]
    if settings.optimised and count:
        return np.log(count / (1 - settings.decay)) - settings.decay * np.log(youngest)
    return np.log(odds)


@inner(forceinline=True)
def _holders(chunks: Ints, chunk: int, value: int) -> int:
    count = 0
    for slot in range(chunks.shape[1]):
        count += chunks[chunk, slot] == value
    return count


@inner(forceinline=True)
def spread(memory: Memory, settings: Activation, held: Ints, buffer: int) -> None:
    """Add W·(S − ln fan) from each of the buffer's values to the chunks that hold it."""
    chunks, count, sources = memory.chunks, memory.sizes[CHUNKS], 0
    for slot in range(held.shape[1]):
        sources += held[buffer, slot] > NONE
    for slot in range(held.shape[1]):
        value, fan = held[buffer, slot], settings.least_fan
        if value <= NONE:
            continue
        for chunk in range(count):
            is_there = chunks[chunk, slot] == value
            fan += is_there if settings.restricted else _holders(chunks, chunk, value)
        for chunk in range(count):
            if chunks[chunk, slot] == value or not settings.restricted:
                own = _holders(chunks, chunk, value)
                if own:
                    strength = settings.strength - np.log(fan / own)
                    memory.boosts[chunk] += settings.weights[buffer] / sources * strength


@inner
def search(
    memory: Memory, settings: Activation, held: Ints, full: Ints, request: Ints, size: int,
    now: float, key: int, position: int, drawn: int,
) -> tuple[int, float, int]:  # fmt: skip
    """The chunk that wins, or −1; the seconds; and the number of draws so far at this word.

    The first `size` rows of `request` have a slot, a value, and whether that value is unwanted.
    """
    for chunk in range(memory.sizes[CHUNKS]):
        memory.boosts[chunk] = 0.0
    for buffer in range(len(full)):
        if full[buffer] and settings.weights[buffer] != 0:
            spread(memory, settings, held, buffer)
    winner, highest = -1, -np.inf
    for chunk in range(memory.sizes[CHUNKS]):
        mismatches = 0
        for cue in range(size):
            found, value = memory.chunks[chunk, request[cue, 0]], request[cue, 1]
            mismatches += plain(found) == value if request[cue, 2] else not is_value(found, value)
        if mismatches and not settings.partial:
            continue
        activation = base_level(memory, settings, chunk, now)
        if activation == -np.inf:
            continue
        activation += memory.boosts[chunk] - mismatches * settings.mismatch_penalty
        if settings.noise > 0:
            activation += settings.noise * logistic(key, ACTIVATION, position, drawn)
            drawn += 1
        if activation >= settings.threshold and activation > highest:
            winner, highest = chunk, activation
    highest = max(highest, settings.threshold)
    return winner, settings.latency_factor * np.exp(-settings.latency_exponent * highest), drawn
