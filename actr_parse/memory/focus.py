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
from numba import njit
from numpy.typing import NDArray

from actr_parse.memory.activation import MAX_STRENGTH, Floats
from actr_parse.memory.table import ChunkTable, Ints

Singles = NDArray[np.float32]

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
    order: NDArray[np.int64]  # [chunk]: its number in the table
    columns: np.ndarray  # [cue, chunk]
    base: Floats
    odds: Singles  # exp(B/s), in units of the weakest chunk's
    first_run: Ints  # [level, chunk]: the first run of the block that starts at this chunk
    run_outcome: Ints
    run_odds: Floats
    run_base: Floats  # the highest base level in the run
    run_start: Ints  # at the last level, the run's first chunk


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
    spread[table.order] = matches.T * attention(table, query) * (table.max_strength - np.log(fans))
    return spread


@njit(cache=True, inline="always")
def first_at_least(values: Ints, low: int, high: int, wanted: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@njit(cache=True)
def narrow(column: Ints, low: int, high: int, value: int) -> tuple[int, int]:
    """The part of a block that also matches the next focus cue."""
    low = first_at_least(column, low, high, value)
    return low, first_at_least(column, low, high, value + 1)


@njit(cache=True, inline="always")
def _fan(column: Ints, value: int) -> int:
    fan = 0
    for start in range(0, len(column), 2**14):
        part, count = column[start : start + 2**14], np.int16(0)
        for i in range(len(part)):
            count = np.int16(count + np.int16(part[i] == column.dtype.type(value)))
        fan += int(count)
    return fan


@njit(cache=True, inline="always")
def attention(table: Focused, query: Ints) -> Floats:
    """The weights W for a retrieval, which can depend on its first cue."""
    return table.weights[table.attentions[query[0]] if 0 <= query[0] < len(table.attentions) else 0]


@njit(cache=True, inline="always")
def _spread(table: Focused, weight: float, fan: int) -> float:
    return weight * (table.max_strength - np.log(fan))


@njit(cache=True, fastmath=True)
def _sum(values: Singles) -> np.float32:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i]
    return total


@njit(cache=True, fastmath=True)
def _scan(table: Focused, query: Ints, low: int, high: int, work: Singles) -> Singles:
    """The odds of each chunk in a block, with what the cues outside the focus spread."""
    odds, base_odds = work[: high - low], table.odds[low:high]
    for i in range(len(odds)):
        odds[i] = base_odds[i]
    weights = attention(table, query)
    for cue in range(table.focus, len(query)):
        column, value = table.columns[cue, low:high], query[cue]
        fan = _fan(column, value) if weights[cue] and value >= 0 else 0
        if fan:
            gain = np.float32(np.exp(_spread(table, weights[cue], fan) / table.noise))
            for i in range(len(odds)):
                odds[i] *= gain if column[i] == column.dtype.type(value) else np.float32(1)
    return odds


@njit(cache=True)
def boltzmann_shares(table: Focused, query: Ints, work: Singles, shares: Floats) -> None:
    """Fill `shares` with each outcome's Σ exp(A/s) over its chunks, divided by that of all."""
    shares[:] = 0
    low, high, gain = 0, len(table.odds), 1.0
    for level in range(table.focus + 1):
        if low == high:
            break
        runs = range(table.first_run[level, low], table.first_run[level, high])
        if level == table.focus:
            odds = _scan(table, query, low, high, work)
            for run in runs:
                chunks = odds[table.run_start[run] - low : table.run_start[run + 1] - low]
                shares[table.run_outcome[run]] += gain * _sum(chunks)
            break
        for run in runs:
            shares[table.run_outcome[run]] += gain * table.run_odds[run]
        low, high = narrow(table.columns[level], low, high, query[level])
        if low < high:
            # These chunks match more, and are counted at the next level instead.
            for run in range(table.first_run[level + 1, low], table.first_run[level + 1, high]):
                outcome = table.run_outcome[run]
                shares[outcome] = max(shares[outcome] - gain * table.run_odds[run], 0.0)
            gain *= np.exp(_spread(table, attention(table, query)[level], high - low) / table.noise)
    total = 0.0
    for outcome in range(len(shares)):
        total += shares[outcome]
    for outcome in range(len(shares) if total > 0 else 0):
        shares[outcome] /= total


@njit(cache=True)
def share_beside_prior(
    table: Focused, query: Ints, outcome: int, prior: float, prior_size: float, work: Singles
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
    odds = _scan(table, query, low, high, work)
    others = prior_size * _sum(table.odds[low:high])
    runs = table.first_run[table.focus]
    run, end = narrow(table.run_outcome, runs[low], runs[high], outcome)
    own = _sum(odds[table.run_start[run] - low : table.run_start[end] - low])
    return float((own + others * prior) / (_sum(odds) + others))


@njit(cache=True)
def most_active(table: Focused, query: Ints, outcome: int) -> tuple[float, float]:
    """Activation and base level of the best chunk that proposes `outcome`; −∞ if none does."""
    best, best_base, weights = -np.inf, -np.inf, attention(table, query)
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
        first, last = table.run_start[run], table.run_start[end]
        activations = table.base[first:last] + spread
        for cue in range(table.focus, len(query)):
            column, value = table.columns[cue, first:last], query[cue]
            strength = _spread(
                table, weights[cue], max(_fan(table.columns[cue, low:high], value), 1)
            )
            for i in range(len(column)):
                activations[i] += strength if column[i] == value else 0.0
        for i in range(len(activations)):
            if activations[i] > best:
                best, best_base = activations[i], table.base[first + i]
    return best, best_base
