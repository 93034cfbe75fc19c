"""Word-synchronous beam search over left-corner steps.

Each step is a retrieval whose outcomes share the belief of the parse that asked. After every
step the most probable parses are kept, and those whose futures cannot differ are merged. Nothing
here reads a later word, and the sentence's length matters only at its last word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actr_parse.arrays import Floats, Ints, Longs
from actr_parse.compiled import by_first_argument, compiled, inner
from actr_parse.hashing import Cache, empty_cache, look_up, make_space, mix
from actr_parse.memory import matching, shares
from actr_parse.memory.matching import Prototypes
from actr_parse.memory.shares import Focused
from actr_parse.parsing.left_corner.pruning import copy_row, highest, merge, most_probable
from actr_parse.transitions.left_corner import decisions as left_corner
from actr_parse.transitions.left_corner.state import (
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
    TAG_STEP,
    TOP_STEP,
    WIDTH,
    WORD_STEP,
    Grammar,
    first_rows,
    next_depth,
    take_bottom,
    take_chain,
    take_gap,
    take_tag,
    take_top,
    take_word,
)

top_allowed = inner(left_corner.top_allowed)

# Even a step that no chunk proposes can be guessed, so the beam never runs empty.
GUESS = 1e-12
_CACHE_SLOTS = 2**13  # few enough for the processor's own cache
_BELIEF_RANGE = 6.0  # the range of belief among the parses that are extended together


class Decider(NamedTuple):
    """The chunks for one kind of step, the state's slot for each cue, and each outcome's symbol.

    A retrieval decides among a range of `options`: all outcomes, or those of a prototypes' block.
    """

    chunks: Focused | Prototypes
    slots: Longs
    outcomes: Ints
    options: Ints


# What the lexicon knows of a token, for each tag that it may have.
READING = np.dtype(
    [
        ("tag", np.int32),  # its number among the tag step's outcomes
        ("word", np.int32),  # the token's symbol
        ("outcome", np.int32),  # its number among the word step's outcomes
        ("lemma", np.int32),
        ("prior", float),  # P(word | tag) by the lexicon alone
        ("in_class", float),  # P(word | tag, class), where the word step predicts a class
        ("spelling", float),  # P(its capitals | tag)
    ]
)
Readings = NDArray[np.void]


class Limits(NamedTuple):
    width: int
    floor: float  # a parse is dropped when it falls below this share of the best one's belief
    max_depth: int
    lexicon_size: float
    # To await a single word is a guess that the next word tests at once. In pruning, it counts as
    # having at least this share, or no sentence could end on a verb that the reader did not expect.
    least_guess: float


class Beams(NamedTuple):
    """Every parse held between words. Those after `n` words are rows `starts[n]:starts[n + 1]`."""

    held: Ints
    starts: Longs
    belief: Floats  # [row]: sums to 1 in each beam
    revised: Floats  # [row]: the belief in it once the next word is known
    word_probability: Floats

    @property
    def finished(self) -> bool:
        return not left_corner.can_continue(self.held[-1, DEPTH])


class Workspace(NamedTuple):
    """What a search works in, made once. Parses pass back and forth between two sides."""

    rows: Ints  # [side, parse, slot]
    belief: Floats  # [side, parse]
    scores: Floats  # [candidate]: a parse with one more step
    forecasts: Floats  # [candidate]: what it is pruned by
    parents: Ints
    taken: Ints
    chosen: Longs
    owners: Longs
    query: Ints
    cache: Cache  # parses that differ only deep in the store ask memory the same question


def make_workspace(deciders: Sequence[Decider], width: int) -> Workspace:
    kinds = max(len(d.outcomes) for step, d in enumerate(deciders) if step != WORD_STEP)
    parses = 2 * width + 8  # more tags are tried than are kept
    return Workspace(
        rows=np.empty((2, parses, WIDTH), np.int32),
        belief=np.empty((2, parses)),
        scores=np.empty(parses * kinds),
        forecasts=np.empty(parses * kinds),
        parents=np.empty(parses * kinds, np.int32),
        taken=np.empty(parses * kinds, np.int32),
        chosen=np.empty(parses, np.int64),
        owners=np.empty((3 * parses, 2), np.int64),
        query=np.empty(max(len(decider.slots) for decider in deciders), np.int32),
        cache=empty_cache(_CACHE_SLOTS, _CACHE_SLOTS * (kinds + 1) // 2),
    )


@inner(forceinline=True)
def _word_from_exemplars(table: Focused, query: Ints, reading: np.void, lexicon: float) -> float:
    return shares.share_beside_prior(table, query, reading["outcome"], reading["prior"], lexicon)


@inner(forceinline=True)
def _word_from_prototypes(
    table: Prototypes, query: Ints, reading: np.void, lexicon: float
) -> float:
    in_context = matching.share(table, query, reading["outcome"]) * reading["in_class"]
    return (in_context + lexicon * reading["prior"]) / (1 + lexicon)


@inner(forceinline=True)
def _every_outcome(table: Focused, query: Ints, outcomes: int) -> tuple[int, int]:
    return 0, outcomes


@inner(forceinline=True)
def _block_outcomes(table: Prototypes, query: Ints, outcomes: int) -> tuple[np.int64, np.int64]:
    return matching.runs(table, query)


competing = by_first_argument({Focused: _every_outcome, Prototypes: _block_outcomes})
fill_shares = by_first_argument({Focused: shares.fill_shares, Prototypes: matching.fill_shares})
word_share = by_first_argument({Focused: _word_from_exemplars, Prototypes: _word_from_prototypes})


@inner(forceinline=True)
def _fill_query(slots: Longs, row: Ints, query: Ints, key: int) -> int:
    """Fill `query` with the row's cues. Gives the key under which the cache has its answer."""
    key = mix(key, 1)
    for cue in range(len(query)):
        query[cue] = row[slots[cue]]
        key = mix(key, query[cue])
    return key


@inner(forceinline=True)
def _shares(decider: Decider, work: Workspace, row: Ints, step: int) -> tuple[int, int, int]:
    """For the parse in `row`: where the cache has the shares, and the range of their options."""
    query = work.query[: len(decider.slots)]
    key = _fill_query(decider.slots, row, query, step)
    first, end = competing(decider.chunks, query, len(decider.options))
    make_space(work.cache, 1, end - first)
    start, known = look_up(work.cache, key, end - first)
    if not known:
        fill_shares(decider.chunks, query, work.cache.numbers[start : start + end - first])
    return start, first, end


@inner
def _generate(
    grammar: Grammar,
    tagger: Decider,
    wording: Decider,
    work: Workspace,
    limits: Limits,
    token: Readings,
    rows: Ints,
    belief: Floats,
    revised: Floats,
) -> tuple[int, float]:
    """Each parse predicts a tag and the word, onto side 0. Gives how many, and its probability."""
    tags, pool = len(token), work.cache.numbers
    scores, forecasts, chosen = work.scores, work.forecasts[: len(rows) * tags], work.chosen
    for i in range(len(rows)):
        place, _, _ = _shares(tagger, work, rows[i], TAG_STEP)  # every tag competes
        for k in range(tags):
            scores[i * tags + k] = belief[i] * (pool[place + token[k].tag] + GUESS)
            forecasts[i * tags + k] = scores[i * tags + k] * token[k].spelling * token[k].prior

    # The word is retrieved only where its frequency alone leaves the parse a chance.
    count = most_probable(forecasts, len(chosen), limits.floor / 10, chosen)
    grown, joint = work.rows[0], work.belief[0, :count]
    query, total = work.query[: len(wording.slots)], 0.0
    revised[:] = 0
    for n in range(count):
        i, k = divmod(chosen[n], tags)
        row, prior = grown[n], token[k].prior
        copy_row(rows[i], row)
        take_tag(grammar, row, tagger.outcomes[token[k].tag])
        key = mix(mix(np.int64(np.log(prior) * 2.0**50), token[k].outcome), row[TAG])
        make_space(work.cache, 1, 1)
        place, known = look_up(work.cache, _fill_query(wording.slots, row, query, key), 1)
        if not known:
            pool[place] = word_share(wording.chunks, query, token[k], limits.lexicon_size)
        take_word(grammar, row, token[k].word, token[k].lemma)
        joint[n] = scores[chosen[n]] * token[k].spelling * pool[place]
        revised[i] += joint[n]
        total += joint[n]
    for i in range(len(rows)):
        revised[i] /= total
    count = most_probable(joint, limits.width, limits.floor, chosen)
    for n in range(count):
        joint[n] = joint[chosen[n]] / total
        copy_row(grown[chosen[n]], grown[n])
    return count, total


@inner(forceinline=True)
def _propose(
    decider: Decider,
    work: Workspace,
    limits: Limits,
    step: int,
    words_left: int,
    side: int,
    parse: int,
    needed: float,
    size: int,
) -> int:
    """Add to the `size` candidates each legal step of a parse that scores above what is needed."""
    row, belief = work.rows[side, parse], work.belief[side, parse]
    scores, parents, taken = work.scores, work.parents, work.taken
    if (step == GAP_STEP and not row[FILLER]) or (step == BOTTOM_STEP and not row[DEPTH]):
        scores[size], parents[size], taken[size] = belief, parse, END * (step == BOTTOM_STEP)
        work.forecasts[size] = belief
        return size + 1
    start, first, end = _shares(decider, work, row, step)
    outcomes, least = decider.options[first:end], needed / belief - GUESS
    found = work.cache.numbers[start : start + end - first]
    for k in range(len(found)):
        share = found[k]
        if step == BOTTOM_STEP and outcomes[k] == NULL:
            share = max(share, limits.least_guess)
        if share <= least:
            continue
        if step == TOP_STEP:
            depth = next_depth(row[DEPTH], False, outcomes[k] == NULL)
            ended = depth == 0 and words_left != 0
            if ended or not top_allowed(depth, words_left, limits.max_depth):
                continue
        scores[size], parents[size], taken[size] = belief * (found[k] + GUESS), parse, outcomes[k]
        work.forecasts[size] = belief * (share + GUESS)
        size += 1
    return size


@inner
def _prune(work: Workspace, limits: Limits, size: int) -> tuple[int, float]:
    """Keep the best candidates. Gives how many, and the score that a further one would need."""
    scores, forecasts, parents, taken = work.scores, work.forecasts, work.parents, work.taken
    size = most_probable(forecasts[:size], limits.width, limits.floor, work.chosen)
    lowest = np.inf
    for n in range(size):
        chosen = work.chosen[n]
        scores[n], parents[n], taken[n] = scores[chosen], parents[chosen], taken[chosen]
        forecasts[n] = forecasts[chosen]
        lowest = min(lowest, forecasts[n])
    return size, lowest if size == limits.width else highest(forecasts[:size]) * limits.floor


@inner
def _decide(
    grammar: Grammar,
    decider: Decider,
    work: Workspace,
    limits: Limits,
    step: int,
    place: int,
    words_left: int,
    held: Ints,
    side: int,
    count: int,
) -> int:
    """Each parse retrieves a gap, a chain, a top or a bottom. Gives the other side's count.

    The likeliest go first. No step raises belief, so a parse that already has less than a place
    in the beam needs is spared its retrieval.
    """
    rows, belief = work.rows[side], work.belief[side, :count]
    count, needed, ceiling = 0, 0.0, highest(belief)
    while ceiling > needed:
        bottom, below = ceiling / _BELIEF_RANGE, 0.0
        for parse in range(len(belief)):
            if belief[parse] < bottom:
                below = max(below, belief[parse])
            elif needed < belief[parse] <= ceiling:
                before = count
                count = _propose(
                    decider, work, limits, step, words_left, side, parse, needed, count
                )
                for candidate in range(before, count):
                    needed = max(needed, work.scores[candidate] * limits.floor)
        (count, needed), ceiling = _prune(work, limits, count), below

    grown, shared = work.rows[1 - side, :count], work.belief[1 - side, :count]
    for n in range(count):
        row, shared[n], outcome = grown[n], work.scores[n], work.taken[n]
        copy_row(rows[work.parents[n]], row)
        if step == GAP_STEP:
            take_gap(row, outcome)
        elif step == CHAIN_STEP:
            take_chain(grammar, row, outcome, place, held)
        elif step == TOP_STEP:
            take_top(grammar, row, outcome)
        else:
            take_bottom(grammar, row, outcome, place)
    return count if step == GAP_STEP else merge(grown, shared, work.owners, work.forecasts)


@compiled(makes_arrays=False)
def _read(
    grammar: Grammar,
    deciders: tuple[Decider, ...],
    work: Workspace,
    limits: Limits,
    readings: Readings,
    firsts: Longs,
    beams: Beams,
) -> None:
    """Fill in `beams`, token by token. Token n has the `readings` from `firsts[n]` on."""
    held, beliefs, starts = beams.held, beams.belief, beams.starts
    for place in range(len(firsts) - 1):
        first, end, side = starts[place], starts[place + 1], 0
        count, beams.word_probability[place] = _generate(
            grammar, deciders[TAG_STEP], deciders[WORD_STEP], work, limits,
            readings[firsts[place] : firsts[place + 1]],
            held[first:end], beliefs[first:end], beams.revised[first:end],
        )  # fmt: skip
        for step in range(GAP_STEP, BOTTOM_STEP + 1):
            # At the last word a parse that can finish does; if none can, all stay unfinished.
            decider, may_end = deciders[step], step == TOP_STEP and place == len(firsts) - 2
            for words_left in range(0 if may_end else -1, -2, -1):
                grown = _decide(
                    grammar, decider, work, limits, step, place, words_left, held, side, count
                )
                if grown:
                    side, count = 1 - side, grown
                    break
        total = 0.0
        for i in range(count):
            total += work.belief[side, i]
        for i in range(count):
            copy_row(work.rows[side, i], held[end + i])
            held[end + i, HOLDER], beliefs[end + i] = end + i, work.belief[side, i] / total
        starts[place + 2] = end + count


def search(
    grammar: Grammar,
    deciders: tuple[Decider, ...],
    work: Workspace,
    limits: Limits,
    tokens: list[Readings],
) -> Beams:
    size, starts = 1 + len(tokens) * limits.width, np.arange(len(tokens) + 2)
    beams = Beams(first_rows(size), starts, np.ones(size), np.zeros(size), np.empty(len(tokens)))
    firsts = np.cumsum([0, *map(len, tokens)])
    _read(grammar, deciders, work, limits, np.concatenate(tokens, dtype=READING), firsts, beams)
    end = starts[-1]
    return beams._replace(
        held=beams.held[:end], belief=beams.belief[:end], revised=beams.revised[:end]
    )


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
