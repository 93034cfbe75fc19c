"""Exact Boltzmann shares over all of a table's chunks, so that no rare step is starved.

A table's first cues are its focus. Each is conjoined with those before it, and every other cue
with the whole focus: "the head is *say*, and a VP is awaited after a subject". A conjunctive cue
spreads W·(S − ln fan) like any other, its fan being the chunks that match all of it. Chunks
outside the focus thus differ only in base level and in how much of the focus they match, so
their odds are summed in advance, and a retrieval scans just the block inside the focus.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints, Longs, Singles
from actr_parse.compiled import compiled, inner
from actr_parse.hashing import Cache, empty_cache, look_up, make_space, mix
from actr_parse.memory.activation import MAX_STRENGTH
from actr_parse.memory.lanes import LANES, amplify, count_bits
from actr_parse.memory.table import ChunkTable

MAX_LOG_ODDS = 70.0  # what single precision holds, with room for the sum over chunks


class Focused(NamedTuple):
    """Chunks sorted by focus, then outcome. A run is one outcome's chunks in one block.

    Level 0 has one block, the table; level n has a block for each value of the first n cues.
    """

    focus: int
    required: int  # chunks compete only if they match this many of the focus cues
    noise: float
    max_strength: float
    weights: Floats  # [attention, cue]; the first row is the table's own
    attentions: Ints  # [value of the first cue]: its row of weights
    order: Longs  # [chunk]: its number in the table
    columns: np.ndarray  # [cue, chunk]
    base: Floats
    odds: Singles  # exp(B/s), in units of the weakest chunk's
    first_run: Ints  # [level, chunk]: the first run of the block that starts at this chunk
    run_outcome: Ints
    run_odds: Floats
    run_base: Floats  # the highest base level in the run
    run_start: Ints  # at the last level, the run's first chunk
    # Room to work in, so no two retrievals from one table may run at once.
    cache: Cache  # what each focus gives, and each further cue within its block
    work: Singles  # [chunk in the block]: its odds
    masks: Longs  # [matching cue]: where its bits are in the cache
    gains: Singles  # [matching cue]: the factor on the odds


def focus_table(
    table: ChunkTable,
    focus: int,
    required: int = 0,
    max_strength: float = MAX_STRENGTH,
    special: Mapping[int, Floats] | None = None,
    symbols: int = 0,
) -> Focused:
    """`special` has the weights for those values of the first cue that have their own.

    `symbols` is how many values a query can hold, if more than the table does.
    """
    small = max(symbols, int(table.values.max(initial=0))) < 2**16 - 1  # half the bytes scan faster
    special = special or {}
    attentions = np.zeros(max(special, default=0) + 1, np.int32)
    attentions[list(special)] = np.arange(1, len(special) + 1)
    weights = np.array([table.weights, *special.values()], float)
    order = np.lexsort((table.outcomes, *table.values[:, :focus].T[::-1]))
    columns = np.ascontiguousarray(table.values[order].T, np.uint16 if small else np.int32)
    outcomes, base = table.outcomes[order], table.base[order]
    odds = np.exp((base - base.min(initial=np.inf)) / table.noise)
    chunks = len(order)
    first_run = np.zeros((focus + 1, chunks + 1), np.int32)
    block = np.zeros(chunks + 1, np.int64)
    new_block = np.arange(chunks + 1) == chunks
    runs: list[tuple[np.ndarray, ...]] = []
    for level in range(focus + 1):
        if level:
            new_block[1:chunks] |= np.diff(columns[level - 1]) != 0
        block = np.cumsum(new_block) * len(table.outcome_names)
        keys, starts, run = np.unique(block[:-1] + outcomes, return_index=True, return_inverse=True)
        first_run[level] = sum(len(part[0]) for part in runs) + np.searchsorted(keys, block)
        highest = np.full(len(keys), -np.inf)
        np.maximum.at(highest, run, base)
        runs.append((outcomes[starts], np.bincount(run, odds), highest, starts))
    run_outcome, run_odds, run_base, run_start = map(np.concatenate, zip(*runs, strict=True))
    return Focused(
        focus=focus,
        required=required,
        noise=float(table.noise),
        max_strength=float(max_strength),
        weights=weights,
        attentions=attentions,
        order=order,
        columns=columns,
        base=base,
        odds=odds.astype(np.float32),
        first_run=first_run,
        run_outcome=run_outcome,
        run_odds=run_odds.astype(float),
        run_base=run_base,
        run_start=np.append(run_start, chunks).astype(np.int32),
        cache=empty_cache(2**15, 2**16 + 4 * chunks + len(table.outcome_names)),
        work=np.zeros(chunks + LANES, np.float32),
        masks=np.empty(len(table.cues), np.int64),
        gains=np.empty(len(table.cues), np.float32),
    )


def most_log_odds(weights: Floats, noise: float, max_strength: float) -> float:
    """What the cues can add to A/s. Retrieval needs it to stay under `MAX_LOG_ODDS`."""
    return float(weights.sum() * max_strength / noise)


def spreading(table: Focused, query: Ints) -> Floats:
    """[chunk, cue]: what each cue spreads, by the definition. Chunks are in the table's order."""
    matches = table.columns == np.asarray(query)[:, None]
    for cue in range(1, len(matches)):
        matches[cue] &= matches[min(cue, table.focus) - 1] if table.focus else True
    fans = np.maximum(matches.sum(axis=1), 1)
    spread = np.empty(matches.shape[::-1])
    spread[table.order] = (
        matches.T * table.weights[attention(table, query)] * (table.max_strength - np.log(fans))
    )
    return spread


@inner(forceinline=True)
def first_at_least(values: Ints, low: int, high: int, wanted: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inner
def narrow(column: Ints, low: int, high: int, value: int) -> tuple[int, int]:
    """The part of a block that also matches the next focus cue."""
    low = first_at_least(column, low, high, value)
    return low, first_at_least(column, low, high, value + 1)


@inner
def _mark(column: Ints, value: int, masks: Longs) -> int:
    """Set a bit for each chunk that holds the value, and give their number: the fan."""
    fan = 0
    for group in range(len(masks)):
        chunks, mask = column[group * LANES : (group + 1) * LANES], np.int64(0)
        for lane in range(len(chunks)):
            mask |= np.int64(chunks[lane] == column.dtype.type(value)) << lane
        masks[group] = mask
        fan += count_bits(mask)
    return fan


@inner(forceinline=True)
def attention(table: Focused, query: Ints) -> int:
    """The row of `table.weights` for a retrieval, which can depend on its first cue."""
    return table.attentions[query[0]] if 0 <= query[0] < len(table.attentions) else 0


@inner(forceinline=True)
def _spread(table: Focused, weight: float, fan: int) -> float:
    return weight * (table.max_strength - np.log(fan))


@inner(fastmath=True)
def _sum(values: np.ndarray) -> float:
    total = values.dtype.type(0)
    for i in range(len(values)):
        total += values[i]
    return total


@inner(forceinline=True)
def _matching(table: Focused, query: Ints, low: int, high: int) -> int:
    """Set `masks` and `gains` for the cues outside the focus that some chunk of the block matches.

    Gives their number. Just before its mask, the cache has what the cue spreads and its gain.
    """
    cache, row, count = table.cache, attention(table, query), 0
    size = 2 + (high - low + LANES - 1) // LANES
    make_space(cache, len(query), len(query) * size)
    for cue in range(table.focus, len(query)):
        weight = table.weights[row, cue]
        if not weight or query[cue] < 0:
            continue
        key = mix(mix(mix(mix(1, low), row), cue), query[cue])
        start, known = look_up(cache, key, size)
        if not known:
            masks = cache.bits[start + 2 : start + size]
            fan = _mark(table.columns[cue, low:high], query[cue], masks)
            spread = _spread(table, weight, fan) if fan else 0.0
            cache.numbers[start], cache.numbers[start + 1] = spread, np.exp(spread / table.noise)
            cache.used[1] -= 0 if fan else len(masks)
        table.masks[count], table.gains[count] = start + 2, cache.numbers[start + 1]
        count += cache.numbers[start] != 0
    return count


@inner(forceinline=True)
def _scan(table: Focused, query: Ints, low: int, high: int) -> int:
    """Put in `work` the odds of a block's chunks, after `_matching`, whose count it gives."""
    odds, base_odds, cues = table.work, table.odds[low:high], _matching(table, query, low, high)
    for i in range(len(base_odds)):
        odds[i] = base_odds[i]
    odds[high - low : high - low + LANES] = 0
    for group in range((high - low + LANES - 1) // LANES):
        amplify(odds, group, table.cache.bits, table.masks, table.gains, cues)
    return cues


@inner
def _outside(table: Focused, query: Ints, odds: Floats) -> tuple[int, int, float]:
    """Each outcome's odds outside the focus. Gives the block inside, and the gain that it has."""
    odds[:] = 0
    low, high, gain = 0, len(table.odds), 1.0
    for level in range(table.focus):
        for run in range(table.first_run[level, low], table.first_run[level, high]):
            odds[table.run_outcome[run]] += gain * table.run_odds[run]
        low, high = narrow(table.columns[level], low, high, query[level])
        if low == high:
            break
        # These chunks match more, and are counted at the next level instead.
        for run in range(table.first_run[level + 1, low], table.first_run[level + 1, high]):
            outcome = table.run_outcome[run]
            odds[outcome] = max(odds[outcome] - gain * table.run_odds[run], 0.0)
        weight = table.weights[attention(table, query), level]
        gain *= np.exp(_spread(table, weight, high - low) / table.noise)
    return low, high, gain


@inner
def fill_shares(table: Focused, query: Ints, shares: Floats) -> None:
    """Fill `shares` with each outcome's Σ exp(A/s) over its chunks, divided by that of all."""
    cache, key = table.cache, 0
    for level in range(table.focus):
        key = mix(key + 2, query[level])
    make_space(cache, 1, 3 + len(shares))
    start, known = look_up(cache, key, 3 + len(shares))
    outside = cache.numbers[start + 3 : start + 3 + len(shares)]
    if not known:
        found = _outside(table, query, outside)
        cache.bits[start], cache.bits[start + 1], cache.numbers[start + 2] = found
    low, high, gain = cache.bits[start], cache.bits[start + 1], cache.numbers[start + 2]
    for outcome in range(len(shares)):
        shares[outcome] = outside[outcome]
    if low < high:
        _scan(table, query, low, high)
        for run in range(table.first_run[table.focus, low], table.first_run[table.focus, high]):
            chunks = table.work[table.run_start[run] - low : table.run_start[run + 1] - low]
            shares[table.run_outcome[run]] += gain * _sum(chunks)
    total = _sum(shares)
    for outcome in range(len(shares) if total > 0 else 0):
        shares[outcome] /= total


@compiled(makes_arrays=False)
def boltzmann_shares(table: Focused, queries: Ints, shares: Floats) -> None:
    """`fill_shares` for each row."""
    for i in range(len(queries)):
        fill_shares(table, queries[i], shares[i])


@inner(forceinline=True)
def share_beside_prior(
    table: Focused, query: Ints, outcome: int, prior: float, prior_size: float
) -> float:
    """One outcome's share, where the whole focus is required and other chunks compete too.

    Those match no further cue. Together they have `prior_size` times the odds that the block has
    without such cues, and the share `prior` of that proposes the outcome.
    """
    low, high = 0, len(table.odds)
    for level in range(table.focus):
        low, high = narrow(table.columns[level], low, high, query[level])
    if low == high:
        return prior
    _scan(table, query, low, high)
    odds, others = table.work[: high - low], prior_size * _sum(table.odds[low:high])
    runs = table.first_run[table.focus]
    run, end = narrow(table.run_outcome, runs[low], runs[high], outcome)
    own = _sum(odds[table.run_start[run] - low : table.run_start[end] - low])
    return float((own + others * prior) / (_sum(odds) + others))


@inner
def most_active(table: Focused, query: Ints, outcome: int) -> tuple[float, float]:
    """Activation and base level of the best chunk that proposes `outcome`; −∞ if none does."""
    best, best_base, weights = -np.inf, -np.inf, table.weights[attention(table, query)]
    low, high, spread = 0, len(table.odds), 0.0
    for level in range(table.focus + 1):
        if level:
            low, high = narrow(table.columns[level - 1], low, high, query[level - 1])
            spread += _spread(table, weights[level - 1], max(high - low, 1))
        if low == high:
            break
        runs = table.first_run[level]
        run, end = narrow(table.run_outcome, runs[low], runs[high], outcome)
        if run == end or level < table.required:
            continue
        if level < table.focus:
            if table.run_base[run] + spread > best:
                best, best_base = table.run_base[run] + spread, table.run_base[run]
            continue
        cues, chunk = _scan(table, query, low, high), table.run_start[run]
        for other in range(chunk, table.run_start[end]):
            chunk = other if table.work[other - low] > table.work[chunk - low] else chunk
        activation, (group, lane) = table.base[chunk] + spread, divmod(chunk - low, LANES)
        for start in table.masks[:cues]:
            activation += table.cache.numbers[start - 2] * (
                table.cache.bits[start + group] >> lane & 1
            )
        if activation > best:
            best, best_base = activation, table.base[chunk]
    return best, best_base
