"""Word-synchronous beam search over left-corner steps.

Each step is a retrieval whose outcomes share the belief of the parse that asked. After every
step the most probable parses are kept, and those whose futures cannot differ are merged. Nothing
here reads a later word, and the sentence's length matters only at its last word.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from actr_parse.memory.activation import Floats
from actr_parse.memory.focus import Focused, boltzmann_shares, share_beside_prior
from actr_parse.parsing.left_corner_pruning import Cache, Longs, ask, look_up, merged, most_probable
from actr_parse.transitions import left_corner
from actr_parse.transitions.left_corner_state import (
    BOTTOM_STEP,
    CHAIN_STEP,
    DEPTH,
    END,
    FILLER,
    GAP_STEP,
    HOLDER,
    NULL,
    PREVIOUS,
    TAG,
    TOP_STEP,
    WIDTH,
    Grammar,
    Ints,
    first_rows,
    mix,
    next_depth,
    take_bottom,
    take_chain,
    take_gap,
    take_tag,
    take_top,
    take_word,
)

top_allowed = njit(cache=True)(left_corner.top_allowed)

# Even a step that no chunk proposes can be guessed, so the beam never runs empty.
GUESS = 1e-12


class Decider(NamedTuple):
    """The chunks for one kind of step, the state's slot for each cue, and each outcome's symbol."""

    chunks: Focused
    slots: Longs
    outcomes: Ints


class Readings(NamedTuple):
    """What the lexicon knows of one token: the tags that it may have, and for each the rest."""

    word: int  # its symbol
    outcome: int  # its number among the word step's outcomes
    tags: Ints  # numbers among the tag step's outcomes
    lemmas: Ints
    priors: Floats  # P(word | tag) by the lexicon alone
    spellings: Floats  # P(its capitals | tag)


class Limits(NamedTuple):
    width: int
    floor: float  # a parse is dropped when it falls below this share of the best one's belief
    max_depth: int
    lexicon_size: float


class Beams(NamedTuple):
    """Every parse held between words. Those after `n` words are rows `starts[n]:starts[n + 1]`."""

    held: Ints
    starts: Longs
    belief: Floats  # [row]: sums to 1 in each beam
    revised: Floats  # [row]: the belief in it once the next word is known
    word_probability: Floats
    finished: bool


@njit(cache=True)
def _generate(
    grammar: Grammar,
    tagger: Decider,
    wording: Decider,
    cache: Cache,
    limits: Limits,
    token: Readings,
    rows: Ints,
    belief: Floats,
    revised: Floats,
) -> tuple[Ints, Floats, float]:
    """Each parse predicts a tag and then the word. Also gives the word's probability."""
    tags, kinds = len(token.tags), len(tagger.outcomes)
    scores, hopes = np.zeros(len(rows) * tags), np.zeros(len(rows) * tags)
    query, slots, pool = np.empty(len(tagger.slots), np.int32), tagger.slots, cache.shares
    for i in range(len(rows)):
        place, known = look_up(cache, ask(slots, rows[i], query, 0), kinds)
        if not known:
            boltzmann_shares(tagger.chunks, query, cache.work, pool[place : place + kinds])
        for k in range(tags):
            scores[i * tags + k] = belief[i] * (pool[place + token.tags[k]] + GUESS)
            hopes[i * tags + k] = scores[i * tags + k] * token.spellings[k] * token.priors[k]

    # The word is retrieved only where its frequency alone leaves the parse a chance.
    chosen = most_probable(hopes, 2 * limits.width + 8, limits.floor / 10)
    grown, joint = np.empty((len(chosen), WIDTH), np.int32), np.empty(len(chosen))
    query, slots, total = np.empty(len(wording.slots), np.int32), wording.slots, 0.0
    revised[:] = 0
    for n in range(len(chosen)):
        i, k = divmod(chosen[n], tags)
        row, prior = grown[n], token.priors[k]
        for field in range(WIDTH):
            row[field] = rows[i, field]
        take_tag(grammar, row, tagger.outcomes[token.tags[k]])
        key = mix(mix(np.int64(np.log(prior) * 2.0**50), token.outcome), row[TAG])
        place, known = look_up(cache, ask(slots, row, query, key), 1)
        if not known:
            pool[place] = share_beside_prior(
                wording.chunks, query, token.outcome, prior, limits.lexicon_size, cache.work
            )
        take_word(grammar, row, token.word, token.lemmas[k])
        joint[n] = scores[chosen[n]] * token.spellings[k] * pool[place]
        revised[i] += joint[n]
        total += joint[n]
    for i in range(len(rows)):
        revised[i] /= total
    chosen = most_probable(joint, limits.width, limits.floor)
    for n in range(len(chosen)):
        joint[n] = joint[chosen[n]] / total
        for field in range(WIDTH):
            grown[n, field] = grown[chosen[n], field]
    return grown[: len(chosen)], joint[: len(chosen)], total


@njit(cache=True)
def _decide(
    grammar: Grammar,
    decider: Decider,
    cache: Cache,
    limits: Limits,
    step: int,
    place: int,
    words_left: int,
    held: Ints,
    rows: Ints,
    belief: Floats,
) -> tuple[Ints, Floats]:
    """Each parse retrieves a gap, a chain, a top or a bottom."""
    outcomes, slots, pool = decider.outcomes, decider.slots, cache.shares
    kinds, query = len(outcomes), np.empty(len(slots), np.int32)
    scores = np.empty(len(rows) * max(kinds, 1))
    parents, taken = np.empty(len(scores), np.int32), np.empty(len(scores), np.int32)
    size, highest = 0, 0.0
    for i in range(len(rows)):
        row = rows[i]
        if (step == GAP_STEP and not row[FILLER]) or (step == BOTTOM_STEP and not row[DEPTH]):
            scores[size], parents[size], taken[size] = belief[i], i, END * (step == BOTTOM_STEP)
            size += 1
            continue
        start, known = look_up(cache, ask(slots, row, query, step), kinds)
        if not known:
            boltzmann_shares(decider.chunks, query, cache.work, pool[start : start + kinds])
        needed = highest * limits.floor / belief[i] - GUESS
        for k in range(kinds):
            if pool[start + k] <= needed:
                continue
            if step == TOP_STEP:
                depth = next_depth(row[DEPTH], False, outcomes[k] == NULL)
                ended = depth == 0 and words_left != 0
                if ended or not top_allowed(depth, words_left, limits.max_depth):
                    continue
            scores[size] = belief[i] * (pool[start + k] + GUESS)
            parents[size], taken[size] = i, outcomes[k]
            highest = max(highest, scores[size])
            size += 1

    chosen = most_probable(scores[:size], limits.width, limits.floor)
    grown, shared = np.empty((len(chosen), WIDTH), np.int32), np.empty(len(chosen))
    for n in range(len(chosen)):
        row, parent, outcome = grown[n], parents[chosen[n]], taken[chosen[n]]
        shared[n] = scores[chosen[n]]
        for field in range(WIDTH):
            row[field] = rows[parent, field]
        if step == GAP_STEP:
            take_gap(row, outcome)
        elif step == CHAIN_STEP:
            take_chain(grammar, row, outcome, place, held)
        elif step == TOP_STEP:
            take_top(grammar, row, outcome)
        else:
            take_bottom(grammar, row, outcome, place)
    return (grown, shared) if step == GAP_STEP else merged(grown, shared)


@njit(cache=True)
def _advance(
    grammar: Grammar,
    deciders: tuple[Decider, ...],
    cache: Cache,
    limits: Limits,
    token: Readings,
    place: int,
    last: bool,
    held: Ints,
    starts: Longs,
    beliefs: Floats,
    revised: Floats,
) -> float:
    """Read one token into the next beam, and give its probability."""
    first, end = starts[place], starts[place + 1]
    rows, belief, probability = _generate(
        *(grammar, deciders[0], deciders[1], cache, limits, token),
        *(held[first:end], beliefs[first:end], revised[first:end]),
    )
    for step in range(GAP_STEP, BOTTOM_STEP + 1):
        # At the last word a parse that can finish does; if none can, all stay unfinished.
        for words_left in range(0 if last and step == TOP_STEP else -1, -2, -1):
            grown, shared = _decide(
                grammar, deciders[step], cache, limits, step, place, words_left, held, rows, belief
            )
            if len(grown):
                rows, belief = grown, shared
                break
    total = 0.0
    for share in belief:
        total += share
    for i in range(len(rows)):
        for field in range(WIDTH):
            held[end + i, field] = rows[i, field]
        held[end + i, HOLDER], beliefs[end + i] = end + i, belief[i] / total
    starts[place + 2] = end + len(rows)
    return probability


def search(
    grammar: Grammar,
    deciders: tuple[Decider, ...],
    cache: Cache,
    limits: Limits,
    tokens: list[Readings],
) -> Beams:
    size = 1 + len(tokens) * limits.width
    held, belief, revised = first_rows(size), np.ones(size), np.zeros(size)
    starts = np.arange(len(tokens) + 2)
    probability = np.empty(len(tokens))
    for place, token in enumerate(tokens):
        probability[place] = _advance(
            *(grammar, deciders, cache, limits, token, place, place == len(tokens) - 1),
            *(held, starts, belief, revised),
        )
    end = starts[-1]
    finished = not left_corner.can_continue(held[end - 1, DEPTH])
    return Beams(held[:end], starts, belief[:end], revised[:end], probability, bool(finished))


def history(held: Ints, row: int, words: int) -> list[int]:
    """The rows that a parse passed through at its last `words` words."""
    rows = [row]
    for _ in range(words - 1):
        rows.append(int(held[rows[-1], PREVIOUS]))
    return rows[::-1]


def preferred(beams: Beams, words: int) -> int:
    """The row of the most probable parse of the first `words` words."""
    first, end = beams.starts[words : words + 2]
    return int(first + np.argmax(beams.belief[first:end]))
