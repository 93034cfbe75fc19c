"""Learned attention for tables with a focus, in which every chunk competes."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints, Longs
from actr_parse.compiled import compiled
from actr_parse.memory.activation import MAX_STRENGTH, base_level
from actr_parse.memory.shares import MAX_LOG_ODDS, Focused, focus_table, most_log_odds, narrow
from actr_parse.memory.table import ChunkTable
from actr_parse.memory.top_k_weights import Attention, Evidence, fit_attention

SAMPLE = 6000  # steps that one set of weights is learned from
_SPECIAL_SAMPLE = 2500
_COMMON = 200, 0.002  # uses, and share of all uses, from which a value gets its own weights
_LOYALTY = 2.0
_ROUNDS = 4
_NOISE_STEP = 1.25  # the factor by which s may move in one round


class Examples(NamedTuple):
    """Training steps. `priors` and `prior_size` are as in `focus.share_beside_prior`."""

    queries: Ints
    outcomes: Ints
    sources: Ints
    priors: Floats
    prior_size: float = 0.0


def learn_focused(
    table: ChunkTable, focus: int, examples: Examples
) -> tuple[Attention, dict[int, Floats]]:
    """W, s and S, and special weights for each common value of the first focus cue.

    S stays above the log of every fan, so that no cue inhibits. Chunks are pooled in a way that
    is exact at the present noise and nearly so around it, so s moves by small steps, in rounds.
    """
    firsts = examples.queries[:, 0]
    lowest = float(np.log((np.bincount(table.values[:, 0]).max() if focus else len(table)) + 1))
    shuffled = np.random.default_rng(0).permutation(len(firsts))
    attention = Attention(np.full(len(table.cues), 0.25), 1.3, lowest + 2)
    for _ in range(_ROUNDS):
        evidence = _witness(replace(table, noise=attention.noise), focus, examples)
        near = attention.noise / _NOISE_STEP, attention.noise * _NOISE_STEP
        attention = fit_attention(
            evidence(shuffled[:SAMPLE]), attention, (lowest, MAX_STRENGTH), near
        )
        if near[0] * 1.01 < attention.noise < near[1] / 1.01:
            break
    evidence = _witness(replace(table, noise=attention.noise), focus, examples)
    special, fixed = {}, (attention.noise, attention.noise)
    for value in (
        np.flatnonzero(np.bincount(firsts) >= max(_COMMON[0], _COMMON[1] * len(firsts))).tolist()
        if focus
        else []
    ):
        own = evidence(shuffled[firsts[shuffled] == value][:_SPECIAL_SAMPLE])
        special[value] = fit_attention(own, attention, None, fixed, _LOYALTY).weights

    def held_back(weights: Floats) -> Floats:
        most = most_log_odds(weights, attention.noise, attention.max_strength)
        return weights * MAX_LOG_ODDS / max(most + 1, MAX_LOG_ODDS)

    special = {value: held_back(weights) for value, weights in special.items()}
    return attention._replace(weights=held_back(attention.weights)), special


def _witness(table: ChunkTable, focus: int, examples: Examples) -> Callable[[Longs], Evidence]:
    """A function from some examples' numbers to what competes when their sentences are left out."""
    view = focus_table(table, focus, focus if examples.prior_size else 0)
    others = table.counts[view.order] - 1
    distinct, places = np.unique(others, return_inverse=True)
    without_one_use = base_level(distinct / table.words)[places]
    chunks = table.outcomes[view.order], table.sources[view.order], without_one_use

    outcomes, sources = (part.astype(np.int64) for part in chunks[:2])
    kinds = len(table.outcome_names)
    everyone, by_outcome = _summer(view, outcomes * 0), _summer(view, outcomes)
    by_source, by_both = _summer(view, sources), _summer(view, sources * kinds + outcomes)

    def evidence(chosen: Longs) -> Evidence:
        steps = [np.ascontiguousarray(part[chosen]) for part in examples[:-1]]
        outcome, source = (part.astype(np.int64)[:, None] for part in steps[1:3])
        blocks = _blocks(view, steps[0])
        right = by_outcome(outcome, blocks) - by_both(source * kinds + outcome, blocks)
        wrong = everyone(outcome * 0, blocks) - by_source(source, blocks) - right
        # [step, level, correct, sum]: the chunks in each block that are not in the next.
        outside = -np.diff(np.stack([wrong, right], axis=2), axis=1)
        outside[:, : view.required] = 0
        outside[outside[..., 0] < 0.5] = 0  # rounding: a chunk's odds are at least 1
        return Evidence(*_evidence(view, *chunks, blocks, outside, *steps, examples.prior_size))

    return evidence


def _summer(view: Focused, groups: Longs) -> Callable[[Longs, Longs], Floats]:
    """A function that gives Σ odds and Σ odds·B over one group's chunks within each block."""
    order, chunks = np.argsort(groups, kind="stable"), len(groups)
    keys = groups[order] * chunks + order
    terms = np.column_stack([view.odds, view.odds * view.base])[order]
    running = np.vstack([[0, 0], np.cumsum(terms, axis=0)])

    def within(group: Longs, blocks: Longs) -> Floats:
        ends = running[np.searchsorted(keys, group[..., None] * chunks + blocks)]
        return ends[:, :, 1] - ends[:, :, 0]

    return within


@compiled
def _blocks(view: Focused, queries: Ints) -> Longs:
    """[query, level]: the first chunk and the end of the block that the query falls in."""
    blocks = np.empty((len(queries), view.focus + 1, 2), np.int64)
    for step in range(len(queries)):
        low, high = 0, len(view.odds)
        for level in range(view.focus + 1):
            blocks[step, level, 0], blocks[step, level, 1] = low, high
            if level < view.focus:
                low, high = narrow(view.columns[level], low, high, queries[step, level])
    return blocks


@compiled
def _evidence(
    view: Focused,
    proposed: Ints,
    origins: Ints,
    without_one_use: Floats,
    blocks: Longs,
    outside: Floats,
    queries: Ints,
    outcomes: Ints,
    sources: Ints,
    priors: Floats,
    prior_size: float,
) -> tuple:
    """The fields of `Evidence`. A pool's key is its matching cues, then a bit for correctness."""
    cues, weakest = queries.shape[1], view.base.min()
    pools = np.zeros((2 << cues, 2))
    keys = np.zeros(len(view.odds), np.int32)
    starts, log_fans = np.zeros(len(queries) + 1, np.int64), np.zeros(queries.shape)
    found, bases, sizes = [0][:0], [0.0][:0], [0.0][:0]
    for step in range(len(queries)):
        query, outcome, source = queries[step], outcomes[step], sources[step]
        low, high, matched = 0, len(view.odds), 0
        for level in range(view.focus):
            for correct in range(2):
                found.append(matched + correct)
                pools[matched + correct, 0] = outside[step, level, correct, 0]
                pools[matched + correct, 1] = outside[step, level, correct, 1]
            low, high = blocks[step, level + 1, 0], blocks[step, level + 1, 1]
            matched |= 2 << level
            log_fans[step, level] = np.log(max(high - low - 1, 1))

        block, origin = keys[: high - low], origins[low:high]
        for i in range(len(block)):
            block[i] = matched + (proposed[low + i] == outcome)
        for cue in range(view.focus, cues):
            column, value, fan = view.columns[cue, low:high], query[cue], 0
            for i in range(len(block)):
                block[i] |= (column[i] == value) * (2 << cue)
                fan += (column[i] == value) & (origin[i] != source)
            log_fans[step, cue] = np.log(max(fan, 1))
        uncued = uncued_base = 0.0
        for i in range(len(block)):
            if origin[i] == source:
                continue
            odds, base = float(view.odds[low + i]), view.base[low + i]
            if block[i] == len(pools) - 1:  # the chunk that holds this very use
                base = without_one_use[low + i]
                odds = np.exp((base - weakest) / view.noise)
            if pools[block[i], 0] == 0:
                found.append(block[i])
            pools[block[i], 0] += odds
            pools[block[i], 1] += odds * base
            uncued += odds
            uncued_base += odds * base
        if prior_size:
            mean_base = uncued_base / uncued if uncued else weakest
            uncued = max(uncued, 1.0)
            for key, share in ((matched, 1 - priors[step]), (matched + 1, priors[step])):
                found.append(key)
                pools[key, 0] += prior_size * uncued * share
                pools[key, 1] += prior_size * uncued * share * mean_base

        for key in found[starts[step] :]:
            odds = pools[key, 0]
            base = pools[key, 1] / odds if odds > 0 else weakest
            bases.append(base)
            sizes.append(odds / np.exp((base - weakest) / view.noise))
            pools[key, 0] = pools[key, 1] = 0
        starts[step + 1] = len(found)
    pooled = np.array(found)
    return starts, log_fans, pooled >> 1, np.array(bases), np.array(sizes), pooled & 1 == 1
