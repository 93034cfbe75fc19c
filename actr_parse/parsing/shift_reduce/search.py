"""Choosing shift-reduce steps by retrieval: one at a time, or in a word-synchronous beam."""

from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.compiled import compiled, inner
from actr_parse.memory.top_k import NO_SOURCE, Index, retrieve
from actr_parse.memory.votes import tally
from actr_parse.transitions.shift_reduce.state import (
    BEFORE,
    BELOW,
    FILLED,
    GAPS,
    KIND,
    LABEL,
    NEXT,
    POSITION,
    TOKENS,
    UNARIES,
    ends_word,
    legal_kinds,
    new_rows,
    read_cues,
    take_step,
)

_ODDS_PER_PLACE = 8  # a parse is dropped once the best is this many times `beam` likelier
_MIXER = 0x100000001B3


class Chooser(NamedTuple):
    """A memory's encoded steps, its cues' paths, and the settings that a `Preset` explains."""

    steps: Ints
    paths: Ints
    weights: Floats
    voters: int
    noise: float
    tolerance: float


@inner
def _log_recall(index: Index, chooser: Chooser, query: Ints, activation: float) -> float:
    """ln of ACT-R's probability of recall, 1 / (1 + exp((τ − A) / s)).

    Shares sum to 1 however badly every chunk fits, so without this a parse would pay nothing for
    wandering into states that resemble no past one. τ lies `tolerance` times s below what a
    chunk that matched every cue would receive.
    """
    if chooser.noise == 0 or chooser.tolerance == 0:
        return 0.0
    perfect = 0.0
    for cue in range(len(query)):
        if 0 <= query[cue] < index.strengths.shape[1]:
            perfect += chooser.weights[cue] * index.strengths[cue, query[cue]]
    return -np.logaddexp(0.0, (perfect - activation) / chooser.noise - chooser.tolerance)


@inner
def _signature(rows: Ints, state: int, query: Ints) -> int:
    """A hash of nearly all that decides a state's future: its cues, and its stack's phrases."""
    mixed = rows[state, GAPS] + 8 * rows[state, UNARIES]
    for value in query:
        mixed = mixed * _MIXER + value
    while state:
        mixed = (mixed * _MIXER + rows[state, LABEL]) * _MIXER + rows[state, TOKENS]
        state = rows[state, BELOW]
    return mixed


@inner(forceinline=True)
def _offer(scores: Floats, items: Ints, count: int, score: float, state: int, step: int) -> int:
    """Add a candidate to a ranking of fixed size, after any that equal it; returns the count."""
    place = count
    while place > 0 and scores[place - 1] < score:
        if place < len(scores):
            scores[place] = scores[place - 1]
            items[place, 0], items[place, 1] = items[place - 1, 0], items[place - 1, 1]
        place -= 1
    if place < len(scores):
        scores[place], items[place, 0], items[place, 1] = score, state, step
    return min(count + 1, len(scores))


@compiled
def _with_room(rows: np.ndarray, needed: int) -> np.ndarray:
    while len(rows) < needed:
        rows = np.concatenate((rows, np.zeros_like(rows)))
    return rows


@compiled
def search(
    index: Index, chooser: Chooser, readings: Ints, log_shares: Floats, starts: Ints, beam: int
) -> tuple[Ints, Ints, bool]:
    """Parse a sentence whose token i has the readings from `starts[i]` to `starts[i + 1]`.

    Returns the rows; the best state at the start, after each shift and at the end; and whether
    the search failed. The best state after a shift does not depend on any later token.
    """
    tokens, steps = len(starts) - 1, chooser.steps
    rows = new_rows(readings, 4 * min(beam, 8) * (tokens + 1))
    used = len(readings) + 3
    best = np.empty(tokens + 2, np.int32)
    query = np.empty(len(chooser.paths), np.int32)
    found, activations = np.empty(chooser.voters, np.int32), np.empty(chooser.voters)
    choices, shares = np.empty_like(found), np.empty_like(activations)
    # Candidates are (state, step): a step that was chosen for a state, and is yet to be taken.
    scores, items = np.zeros(beam), np.zeros((beam, 2), np.int32)
    new_scores, new_items = np.zeros(beam), np.zeros((beam, 2), np.int32)
    states, count, failed = np.full(beam, used - 1, np.int32), 1, False
    margin = np.log(_ODDS_PER_PLACE * beam)
    reached = {0: -np.inf}  # the best score of each signature so far

    for position in range(tokens + 1):
        best[position] = states[0]
        offered = 0
        first, last = (starts[position], starts[position + 1]) if position < tokens else (-1, 0)
        for parse in range(count):
            for reading in range(first, last):
                score = scores[parse] + (log_shares[reading] if reading >= 0 else 0.0)
                row = reading + 1 if reading >= 0 else len(readings) + 1
                offered = _offer(new_scores, new_items, offered, score, states[parse], row)
        rows = _with_room(rows, used + beam)
        for parse in range(offered):
            # A copy of the state for each reading of the next token.
            rows[used] = rows[new_items[parse, 0]]
            rows[used, NEXT] = new_items[parse, 1]
            scores[parse], items[parse, 0], items[parse, 1] = new_scores[parse], used, -1
            used += 1
        count, busy, stuck = offered, True, items[0, 0]

        while busy and count:
            offered, stuck = 0, items[0, 0]
            for parse in range(count):
                state, step, score = items[parse, 0], items[parse, 1], scores[parse]
                if offered and score < new_scores[0] - margin:
                    break
                if offered == beam and score <= new_scores[beam - 1]:
                    break
                if step >= 0 and ends_word(steps[step, KIND]):
                    offered = _offer(new_scores, new_items, offered, score, state, step)
                    continue
                if step >= 0:
                    rows = _with_room(rows, used + 1)
                    take_step(rows, state, used, steps, step)
                    state, used = used, used + 1
                    stuck = state if parse == 0 else stuck
                read_cues(rows, state, chooser.paths, query)
                if beam > 1:
                    # A parse with a likelier twin would only take up room in the beam.
                    signature = _signature(rows, state, query)
                    if parse > 0 and signature in reached and reached[signature] >= score:
                        continue
                    reached[signature] = score
                legal = legal_kinds(rows, state, tokens)
                n = retrieve(index, query, chooser.weights, legal, NO_SOURCE, found, activations)
                n = tally(index.outcomes, found[:n], activations, chooser.noise, choices, shares)
                score += _log_recall(index, chooser, query, activations[0])
                for choice in range(n):
                    total = score + np.log(shares[choice])
                    offered = _offer(new_scores, new_items, offered, total, state, choices[choice])
            scores, new_scores, items, new_items = new_scores, scores, new_items, items
            count, busy = offered, False
            for parse in range(count):
                busy |= not ends_word(steps[items[parse, 1], KIND])

        if count == 0:  # no legal step in memory: possible only after the last word
            states[0], failed = stuck, True
        rows = _with_room(rows, used + beam)
        for parse in range(count):
            take_step(rows, items[parse, 0], used, steps, items[parse, 1])
            states[parse], used = used, used + 1
    best[tokens + 1] = states[0]
    return rows[:used], best, failed


@compiled
def history(rows: Ints, state: int) -> Ints:
    """The states that led to this one, in order, each after a step."""
    length, row = 0, state
    while rows[row, BEFORE]:
        length, row = length + 1, rows[row, BEFORE]
    states = np.empty(length, np.int32)
    for place in range(length - 1, -1, -1):
        states[place], state = state, rows[state, BEFORE]
    return states


@compiled
def integrate(
    index: Index, chooser: Chooser, rows: Ints, starts: Ints
) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    """From each token's state in `starts`, retrieve and take steps until a shift or the end.

    Returns the rows with the new states added, and for each retrieval the state that it led to,
    its cues' values, its chunks and their activations.
    """
    used, count, room = len(rows), 0, 4 * len(starts)
    made, queries = np.zeros(room, np.int32), np.zeros((room, len(chooser.paths)), np.int32)
    found = np.zeros((room, chooser.voters), np.int32)
    activations = np.zeros((room, chooser.voters))
    choices, shares = np.empty(chooser.voters, np.int32), np.empty(chooser.voters)
    for state in starts:
        while True:
            if count == len(made):
                made, queries = _with_room(made, count + 1), _with_room(queries, count + 1)
                found = _with_room(found, count + 1)
                activations = _with_room(activations, count + 1)
            read_cues(rows, state, chooser.paths, queries[count])
            chunks, active = found[count], activations[count]
            legal = legal_kinds(rows, state, len(starts))
            n = retrieve(index, queries[count], chooser.weights, legal, NO_SOURCE, chunks, active)
            if n == 0:
                break
            chunks[n:], active[n:] = -1, -np.inf
            tally(index.outcomes, chunks[:n], active, chooser.noise, choices, shares)
            step = choices[0]
            rows = _with_room(rows, used + 1)
            take_step(rows, state, used, chooser.steps, step)
            made[count], state = used, used
            used, count = used + 1, count + 1
            if ends_word(chooser.steps[step, KIND]):
                break
    return rows[:used], made[:count], queries[:count], found[:count], activations[:count]


@compiled
def fillers_taken(rows: Ints, best: Ints) -> list[tuple[int, int]]:
    """(token, filler) for each gap that the `best` state at the next token has after that token."""
    taken = []
    for token in range(len(best) - 2):
        state = best[token + 2]
        while rows[state, POSITION] > token:
            if rows[state, FILLED]:
                taken.append((token, rows[state, FILLED]))
            state = rows[state, BEFORE]
    return taken
