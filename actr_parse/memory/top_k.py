"""Exact retrieval of the k most active chunks, without looking at most of them.

Chunks are the leaves of a tree in which each node has 64 children. For every cue value, a node
keeps a bit mask of the children under which the value occurs, and for every child the highest
base level under it. One pass over the cues then bounds the activation under all 64 children,
and the search enters only those that can still reach the top k. At the lowest nodes, blocks,
the children are chunks and the bounds are their activations.

Bounds and activations add the same non-negative terms in the same order, so rounding cannot put
a bound below an activation: the result is a full scan's, bit for bit.
"""

from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints, Longs
from actr_parse.compiled import compiled, inner
from actr_parse.memory.activation import associative_strength
from actr_parse.memory.lanes import LANES, count_bits, lowest_bit, spread

ANY = -1
NO_SOURCE = -1
_LANE_BITS = 6
_LOWEST = float(np.finfo(np.float64).min)  # above the −∞ of a lane with no chunk


class Index(NamedTuple):
    """An entry is one cue value at one node. Entry 0 stands for a value that does not occur."""

    roots: Ints  # [cue, symbol]: the value's entry at the root
    strengths: Floats  # [cue, symbol]: S − ln fan
    masks: Longs  # [entry]: the children that hold the value
    below: Ints  # [entry]: the entry of the first such child; the others follow it
    starts: Longs  # [level]: where that level's children begin in `base` and `kinds`
    base: Floats  # the chunks' base levels, then the highest under each node
    kinds: Longs  # a bit for each chunk's kind of outcome, then their union under each node
    outcomes: Ints
    sources: Ints


def build_index(values: Ints, base: Floats, outcomes: Ints, kinds: Ints, sources: Ints) -> Index:
    """Index chunks in the given order. The more alike neighbours are, the faster retrieval is."""
    bases, kind_bits = [_padded(base, -np.inf)], [_padded(1 << kinds.astype(np.int64), 0)]
    while len(bases[-1]) > LANES:
        bases.append(_padded(bases[-1].reshape(-1, LANES).max(axis=1), -np.inf))
        union = np.bitwise_or.reduce(kind_bits[-1].reshape(-1, LANES), axis=1)
        kind_bits.append(_padded(union, 0))

    columns = np.ascontiguousarray(values.T, dtype=np.int32)
    symbols = int(columns.max(initial=0)) + 1
    fans, keys, block_masks = _block_entries(columns, symbols, _LANE_BITS * (len(bases) - 1))
    masks, below = [np.zeros(1, np.int64), block_masks], [np.zeros(1 + len(keys), np.int32)]
    first = 1
    for _ in bases[1:]:
        keys, node_masks, children = _parent_entries(keys)
        below.append(children + np.int32(first))
        first += len(masks[-1])
        masks.append(node_masks)
    roots = np.zeros(fans.shape, np.int32)
    roots.flat[keys] = first + np.arange(len(keys))
    strengths = np.zeros(fans.shape)
    strengths.flat[keys] = np.maximum(associative_strength(fans.flat[keys]), 0.0)
    starts = np.cumsum([0] + [len(level) for level in bases[:-1]])
    return Index(
        roots,
        strengths,
        np.concatenate(masks),
        np.concatenate(below),
        starts,
        np.concatenate(bases),
        np.concatenate(kind_bits),
        outcomes,
        sources,
    )


def _padded(level: np.ndarray, filler: float) -> np.ndarray:
    return np.pad(level, (0, -len(level) % LANES if len(level) else LANES), constant_values=filler)


@compiled
def _block_entries(columns: Ints, symbols: int, block_bits: int) -> tuple[Ints, Longs, Longs]:
    """Fans, and a key and a mask for each value in each block, sorted by cue, value and block."""
    cues, chunks = columns.shape
    fans = np.zeros((cues, symbols), np.int32)
    places = np.zeros((cues, symbols), np.int64)
    for cue in range(cues):
        last = np.full(symbols, -1, np.int32)
        for chunk in range(chunks):
            value, block = columns[cue, chunk], chunk >> _LANE_BITS
            fans[cue, value] += 1
            places[cue, value] += last[value] != block
            last[value] = block
    total = 0
    for cue in range(cues):
        for value in range(symbols):
            total, places[cue, value] = total + places[cue, value], total - 1
    keys, masks = np.empty(total, np.int64), np.zeros(total, np.int64)
    for cue in range(cues):
        last = np.full(symbols, -1, np.int32)
        for chunk in range(chunks):
            value, block = columns[cue, chunk], chunk >> _LANE_BITS
            places[cue, value] += last[value] != block
            last[value] = block
            keys[places[cue, value]] = ((cue * symbols + value) << block_bits) + block
            masks[places[cue, value]] |= 1 << (chunk % LANES)
    return fans, keys, masks


@compiled
def _parent_entries(keys: Longs) -> tuple[Longs, Longs, Ints]:
    """The entries one level up: their keys, their masks and where their children begin."""
    parents, masks = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    children = np.empty(len(keys), np.int32)
    n = 0
    for child in range(len(keys)):
        if n == 0 or parents[n - 1] != keys[child] >> _LANE_BITS:
            parents[n], masks[n], children[n] = keys[child] >> _LANE_BITS, 0, child
            n += 1
        masks[n - 1] |= 1 << (keys[child] % LANES)
    return parents[:n], masks[:n], children[:n]


@compiled
def retrieve(
    index: Index,
    query: Ints,
    weights: Floats,
    allowed: int,
    skip: int,
    found: Ints,
    activations: Floats,
) -> int:
    """Fill `found` and `activations` with the most active chunks, best first; return how many.

    Ties go to the lower chunk number. Only chunks whose kind has its bit in `allowed` compete,
    and none that was used only in the sentence `skip`. Weights must not be negative.
    """
    levels, k = len(index.starts), len(found)
    gains = np.empty(len(query))
    masks = np.empty((levels, len(query)), np.int64)
    below = np.empty((levels, len(query)), np.int64)
    bounds = np.empty((levels, LANES))
    pending = np.empty(levels, np.int64)
    level, cues = levels - 1, 0
    for cue in range(len(query)):
        if weights[cue] > 0 and 0 <= query[cue] < index.roots.shape[1]:
            entry = index.roots[cue, query[cue]]
            gains[cues] = weights[cue] * index.strengths[cue, query[cue]]
            masks[level, cues], below[level, cues] = index.masks[entry], index.below[entry]
            cues += entry != 0

    count, floor, last = 0, _LOWEST, 0  # the k-th best so far: its activation and its chunk
    first = 0  # the number, within its level, of the current node's first child
    pending[level] = spread(
        bounds, level, index.base, index.starts[level], masks, gains, cues, floor
    )
    entered = True
    while level < levels:
        if pending[level] == 0:
            level, first, entered = level + 1, first >> 2 * _LANE_BITS << _LANE_BITS, False
            continue
        # Taking the most promising child first raises the floor early. Among blocks that is
        # worth its cost only once.
        lane = lowest_bit(pending[level])
        if level > 1 or (level == 1 and entered):
            rest = pending[level]
            while rest:
                other = lowest_bit(rest)
                lane = other if bounds[level, other] > bounds[level, lane] else lane
                rest &= rest - 1
            if bounds[level, lane] < floor:
                pending[level] = 0
                continue
        entered = False
        pending[level] &= ~(1 << lane)
        child, bound = first + lane, bounds[level, lane]
        if bound < floor or (bound == floor and child << _LANE_BITS * level > last):
            continue
        if not index.kinds[index.starts[level] + child] & allowed:
            continue
        if level == 0:
            if skip == NO_SOURCE or index.sources[child] != skip:
                count = min(count + 1, k)
                _insert(found, activations, count - 1, child, bound)
                if count == k:
                    floor, last = activations[k - 1], found[k - 1]
            continue
        for cue in range(cues):
            mask = masks[level, cue]
            rank = count_bits(mask & ((1 << lane) - 1))
            entry = np.uint64((below[level, cue] + rank) * (mask >> lane & 1))
            masks[level - 1, cue] = index.masks[entry]
            if level > 1:
                below[level - 1, cue] = index.below[entry]
        level, first, entered = level - 1, child << _LANE_BITS, True
        at = index.starts[level] + first
        pending[level] = spread(bounds, level, index.base, at, masks, gains, cues, floor)
    return count


@inner(forceinline=True)
def _insert(found: Ints, activations: Floats, place: int, chunk: int, activation: float) -> None:
    """Put a chunk into the ranking, over whatever stood at `place`."""
    while place > 0 and (
        activations[place - 1] < activation
        or (activations[place - 1] == activation and found[place - 1] > chunk)
    ):
        found[place], activations[place] = found[place - 1], activations[place - 1]
        place -= 1
    found[place], activations[place] = chunk, activation


@compiled
def retrieve_each(
    index: Index, queries: Ints, weights: Floats, allowed: Longs, skip: Longs, k: int
) -> tuple[Ints, Floats]:
    """`retrieve` for each row of `queries`. If fewer than k are found, −1 and −∞ fill the row."""
    found = np.full((len(queries), k), -1, np.int32)
    activations = np.full((len(queries), k), -np.inf)
    for i in range(len(queries)):
        retrieve(index, queries[i], weights, allowed[i], skip[i], found[i], activations[i])
    return found, activations
