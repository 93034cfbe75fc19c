"""Retrieval from prototypes, compiled: the share of each outcome among the chunks of one block."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actr_parse.arrays import Floats, Ints, Longs, Singles
from actr_parse.compiled import compiled, inner
from actr_parse.hashing import Cache, empty_cache, look_up, make_space, mix
from actr_parse.memory.lanes import GROUP, weighted_sum
from actr_parse.memory.prototypes import PrototypeTable, Vectors

_NEVER = -1e30  # the base level of the places that fill up a block's last group


class Prototypes(NamedTuple):
    """A table laid out in groups of chunks. A run is one outcome's chunks in one block.

    It has a workspace, so no two retrievals from it may run at once.
    """

    label_vectors: Singles
    word_vectors: Singles
    label_cues: int
    edges: Ints
    weights: Singles  # [cue]: W
    kinds: Ints
    blocks: Ints
    foci: Ints
    factors: Singles  # [focus, outcome]: on its odds
    first_group: Ints  # [block], and lastly the number of groups
    first_run: Ints  # [block], and lastly the number of runs
    run_outcome: Ints
    run_end: Ints  # counted from the start of its block
    base: Singles  # [group · chunk in it]
    units: Singles
    slots: NDArray[np.int8]  # [group · dimension · chunk in the group]
    strides: Longs  # [dimension]: where it starts within a slot of a group
    cache: Cache  # a value's similarity to one slot of every chunk in a block
    similarities: Singles  # the cache's numbers
    found: Longs  # [cue]: where the cache has its similarities
    odds: Singles  # [chunk of the block]
    powers: Ints  # the same memory as `scales`
    scales: Singles


def ready(table: PrototypeTable, vectors: Vectors, weights: Floats | None = None) -> Prototypes:
    sizes = np.diff(table.starts)
    first_group = np.append(0, np.cumsum(-(-sizes // GROUP))).astype(np.int32)
    block = np.repeat(np.arange(len(sizes)), sizes)
    within = np.arange(len(table)) - table.starts[block]

    def grouped(values: np.ndarray, filling: float) -> np.ndarray:
        found = np.full((first_group[-1] * GROUP, *values.shape[1:]), filling, values.dtype)
        found[first_group[block] * GROUP + within] = values
        return found

    lasts = np.flatnonzero(np.diff(table.outcomes, append=-1) | np.diff(block, append=-1))
    largest = int(np.diff(first_group).max()) * GROUP
    cache = empty_cache(2**15, 2**19 + largest * len(table.cues))
    scales = np.empty(largest, np.float32)
    return Prototypes(
        label_vectors=vectors.labels,
        word_vectors=vectors.words,
        label_cues=len(table.cues) - table.word_cues,
        edges=vectors.edges(len(table.cues), table.word_cues),
        weights=np.full(len(table.cues), 1 if weights is None else weights, np.float32),
        kinds=table.kinds,
        blocks=table.blocks,
        foci=table.foci,
        factors=np.exp(-table.losses, dtype=np.float32),
        first_group=first_group,
        first_run=np.searchsorted(lasts, table.starts).astype(np.int32),
        run_outcome=table.outcomes[lasts],
        run_end=(within[lasts] + 1).astype(np.int32),
        base=grouped(table.base, _NEVER),
        units=grouped(table.units, 0),
        slots=grouped(table.slots, 0).reshape(first_group[-1], GROUP, -1).swapaxes(1, 2).ravel(),
        strides=GROUP * np.arange(max(vectors.labels.shape[1], vectors.words.shape[1])),
        cache=cache,
        similarities=cache.numbers.view(np.float32),
        found=np.empty(len(table.cues), np.int64),
        odds=np.empty_like(scales),
        powers=scales.view(np.int32),
        scales=scales,
    )


@inner(fastmath={"contract", "nnan", "ninf", "nsz"})
def _exponentiate(values: Singles, shift: np.float32, powers: Ints, scales: Singles) -> None:
    """exp(value − shift) in place, as 2ⁿ times a polynomial.

    Without Intel's SVML, numba calls the C library for each number, which takes over twice as
    long as all the rest of a retrieval. This loop is vectorised, and within 3 parts in a million.
    """
    single = np.float32
    for i in range(len(values)):
        exponent = max(values[i] - shift, single(-60)) * single(1.442695041)
        whole = np.floor(exponent + single(0.5))
        x = (exponent - whole) * single(0.693147181)
        series = single(1 / 6) + x * (single(1 / 24) + x * (single(1 / 120) + x * single(1 / 720)))
        values[i] = single(1) + x * (single(1) + x * (single(0.5) + x * series))
        powers[i] = (np.int32(whole) + 127) << 23
    for i in range(len(values)):
        values[i] *= scales[i]


@inner(fastmath=True)
def _activate(sums: Singles, units: Singles, base: Singles) -> np.float32:
    """Turn sums of similarities into activations. Gives the highest."""
    highest = np.float32(_NEVER)
    for i in range(len(sums)):
        sums[i] = base[i] + units[i] * sums[i]
        highest = max(highest, sums[i])
    return highest


@inner(fastmath=True)
def _sum(values: Singles) -> np.float32:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i]
    return total


@inner(forceinline=True)
def _block(table: Prototypes, query: Ints) -> int:
    return table.blocks[table.kinds[0, query[0]], table.kinds[1, query[1]]]


@inner(forceinline=True)
def runs(table: Prototypes, query: Ints) -> tuple[np.int64, np.int64]:
    """The range of the runs that compete for this query."""
    block = _block(table, query)
    return np.int64(table.first_run[block]), np.int64(table.first_run[block + 1])


@inner(forceinline=True)
def _compete(table: Prototypes, query: Ints) -> float:
    """Put the odds of the query's block in `table.odds`. Gives their sum."""
    block, cache, pool = _block(table, query), table.cache, table.similarities
    first, groups = table.first_group[block], table.first_group[block + 1]
    groups -= first
    size = groups * GROUP // 2  # two singles to each of the cache's numbers
    make_space(cache, len(query), len(query) * size)
    for cue in range(len(query)):
        start, known = look_up(cache, mix(1, (block * 64 + cue << 32) + query[cue]), size)
        table.found[cue] = 2 * start
        if not known:
            vectors = table.label_vectors if cue < table.label_cues else table.word_vectors
            vector = vectors[query[cue]]
            for group in range(groups):
                slot = ((first + group) * table.edges[-1] + table.edges[cue]) * GROUP
                at = 2 * start + group * GROUP
                weighted_sum(pool, at, table.slots, slot, table.strides, vector, len(vector))
    odds, low = table.odds[: groups * GROUP], first * GROUP
    for at in range(0, len(odds), GROUP):
        weighted_sum(odds, at, pool, at, table.found, table.weights, len(query))
    highest = _activate(odds, table.units[low:], table.base[low:])
    _exponentiate(odds, highest, table.powers, table.scales)
    last_label = len(table.foci) - 1
    focus = table.foci[min(query[0], last_label), min(query[1], last_label)]
    chunk = np.uint64(0)
    for run in range(table.first_run[block], table.first_run[block + 1] if focus else 0):
        factor, last = table.factors[focus, table.run_outcome[run]], np.uint64(table.run_end[run])
        while factor < 1 and chunk < last:
            odds[chunk] *= factor
            chunk += np.uint64(1)
        chunk = last
    return float(_sum(odds))


@inner
def fill_shares(table: Prototypes, query: Ints, shares: Floats) -> None:
    """Fill `shares` with that of each of the query's `runs`."""
    first, end = runs(table, query)
    scale, odds, chunk = 1 / _compete(table, query), table.odds, np.uint64(0)
    for run in range(end - first):
        own, last = np.float32(0), np.uint64(table.run_end[first + run])
        while chunk < last:
            own += odds[chunk]
            chunk += np.uint64(1)
        shares[run] = own * scale


@inner
def share(table: Prototypes, query: Ints, outcome: int) -> float:
    """One outcome's share."""
    first, end = runs(table, query)
    run, above = first, end
    while run < above:
        middle = (run + above) // 2
        run, above = (middle + 1, above) if table.run_outcome[middle] < outcome else (run, middle)
    if run == end or table.run_outcome[run] != outcome:
        return 0.0
    total = _compete(table, query)
    low = table.run_end[run - 1] if run > first else 0
    return _sum(table.odds[low : table.run_end[run]]) / total


@compiled(makes_arrays=False)
def shares_of_each(table: Prototypes, queries: Ints, outcomes: Ints, shares: Floats) -> None:
    """`share` for each row."""
    for i in range(len(queries)):
        shares[i] = share(table, queries[i], np.int64(outcomes[i]))


@compiled(makes_arrays=False)
def boltzmann_shares(table: Prototypes, queries: Ints, shares: Floats) -> None:
    """`fill_shares` for each row, from a table whose every block has every outcome."""
    for i in range(len(queries)):
        fill_shares(table, queries[i], shares[i])
