"""What a word does to the reader's belief about the words before it.

A left-corner parse also guesses what is still to come, and most words settle such a guess. That
is no reanalysis, and neither is the late choice of a label or of a modifier's host. What counts
is that an earlier word loses a place among the clauses that the reader was sure of.
"""

from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints, Longs
from actr_parse.compiled import compiled
from actr_parse.parsing.left_corner.beam import Beams, history, preferred
from actr_parse.transitions.left_corner import state

COMMITTED = 0.6  # the belief from which a place counts as settled, once a further word is read
ATTEMPTS = 20  # retrievals of the step that is needed, before the reader gives up
_ABOUT = 0.8


class Noticed(NamedTuple):
    """When a reader goes back: the least surprisal and lost belief, and the most tokens back."""

    bits: float
    belief: float
    reach: int


class Overturns(NamedTuple):
    """For each token, the settled place of an earlier token from which it takes most belief."""

    probability: Floats  # the belief taken
    parting: Longs  # that earlier token
    rival: Longs  # the row of the best parse of the tokens so far that puts it elsewhere


class Reanalysis(NamedTuple):
    """`rows` are the new parse's states from the token before `parting` to that before `token`."""

    token: int
    parting: int
    rows: list[int]
    share: float  # the chance, where the parses part, that the new step is the one retrieved
    overturned: float  # the belief that the old parse loses


def syntactic_surprisal(beams: Beams) -> Floats:
    """KL divergence, in bits, of belief in the earlier parses after each token from before it."""
    after, before = (part[: beams.starts[-2]] for part in (beams.revised, beams.belief))
    terms = after * np.log2(np.where(after > 0, after / before, 1.0))
    return np.maximum(np.add.reduceat(terms, beams.starts[:-2]), 0.0)


def entropy(beams: Beams) -> Floats:
    """Bits of uncertainty among the parses held after each token."""
    return np.add.reduceat(beams.belief * np.log2(1 / beams.belief), beams.starts[1:-1])


def expected_attempts(share: float) -> float:
    """Retrievals until a step with this share comes up, or the reader gives up."""
    return (1 - (1 - share) ** ATTEMPTS) / share


def failure_probability(overturned: float, share: float) -> float:
    """The reader's parse is overturned, and no attempt retrieves the step that is needed."""
    return overturned * (1 - share) ** ATTEMPTS


def places_among_clauses(grammar: state.Grammar, held: Ints) -> Longs:
    """For each state, a number for the place of its last word.

    That is the start of the clause that takes the word's phrase directly, if one does, whether
    that clause is adverbial, and whether the word opens a clause or is a verb.
    """
    previous, tag = held[:, state.PREVIOUS], held[:, state.LAST_TAG]
    phrase, bottom = held[previous, state.PHRASE], held[previous, state.BOTTOM]
    clause = grammar.clausal[phrase] * (held[previous, state.LEFT_START].astype(np.int64) + 1)
    opened = np.where(bottom == state.NULL, held[:, state.TOOK_CHAIN], bottom)
    # Before its head, a phrase leaves open what kind of child comes next.
    opens_clause = grammar.clausal[opened] & (held[previous, state.HEAD] != 0)
    place = 8 * clause + 4 * grammar.adverbial[phrase] + 2 * opens_clause + grammar.verbal[tag]
    return place * ~grammar.connective[tag]


def overturns(grammar: state.Grammar, beams: Beams, reach: int) -> Overturns:
    places, previous = places_among_clauses(grammar, beams.held), beams.held[:, state.PREVIOUS]
    return Overturns(
        *_overturns(places, previous.copy(), beams.starts, beams.belief, beams.revised, reach)
    )


@compiled
def _overturns(
    places: Longs, previous: Ints, starts: Longs, belief: Floats, revised: Floats, reach: int
) -> tuple[Floats, Longs, Longs]:
    tokens = len(starts) - 2
    probability, parting = np.zeros(tokens), np.zeros(tokens, np.int64)
    rivals, settled = np.zeros(tokens, np.int64), np.full(tokens, -1)
    for token in range(2, tokens):
        first = starts[token]
        rows = np.arange(first, starts[token + 1])
        for earlier in range(token - 2, max(token - reach, 1) - 1, -1):
            # One pass of a weighted majority vote finds any place with over half the belief.
            favourite, lead = 0, 0.0
            for parse in range(len(rows)):
                rows[parse] = previous[rows[parse]]
                lead += belief[first + parse] * (1 if places[rows[parse]] == favourite else -1)
                if lead < 0:
                    favourite, lead = places[rows[parse]], -lead
            sure = 0.0
            for parse in range(len(rows)):
                sure += belief[first + parse] * (places[rows[parse]] == favourite)
            if sure >= COMMITTED:
                settled[earlier] = favourite
            lost, rival, best = 0.0, 0, 0.0
            for parse in range(len(rows) if settled[earlier] >= 0 else 0):
                if places[rows[parse]] == settled[earlier]:
                    lost += belief[first + parse] - revised[first + parse]
                elif revised[first + parse] > best:
                    rival, best = first + parse, revised[first + parse]
            # Of the places that lose about the same belief, the earliest is where parses part.
            if best > 0 and lost > _ABOUT * probability[token]:
                probability[token] = min(max(lost, probability[token]), 1.0)
                parting[token], rivals[token] = earlier, rival
    return probability, parting, rivals


def reanalyses(
    grammar: state.Grammar, beams: Beams, overturned: Overturns, noticed: Noticed
) -> list[Reanalysis]:
    """The tokens at which the reader goes back: they surprise, and they bring one more verb.

    Any other word can be hung on the parse somehow, but a verb needs a subject and a clause.
    """
    held, found = beams.held, []
    surprising = syntactic_surprisal(beams) > noticed.bits
    for token in np.flatnonzero(surprising & (overturned.probability > noticed.belief)).tolist():
        parting = int(overturned.parting[token])
        new, old = (
            history(held, row, token - parting + 1)
            for row in (int(overturned.rival[token]), preferred(beams, token))
        )
        new_verbs, old_verbs = (
            grammar.verbal[held[rows, state.LAST_TAG]].sum()
            for rows in ([*new, preferred(beams, token + 1)], old)
        )
        if new_verbs > old_verbs:
            share = _share(grammar, beams, parting, held[new[0]])
            found.append(Reanalysis(token, parting, new, share, overturned.probability[token]))
    return found


def forced(grammar: state.Grammar, beams: Beams, held: Ints, given: list[int]) -> list[Reanalysis]:
    """The repair, if any, from the reader's parse of the first tokens to the `given` rows."""
    token = len(given)
    own = history(held, preferred(beams, token), token)[:token]
    places = places_among_clauses(grammar, held)
    for parting in np.flatnonzero(places[own] != places[given])[:1].clip(1).tolist():
        share = _share(grammar, beams, parting, held[given[parting - 1]])
        return [Reanalysis(token, parting, given[parting - 1 :], share, 1.0)]
    return []


def _share(grammar: state.Grammar, beams: Beams, words: int, wanted: Ints) -> float:
    """The belief, after so many words, in awaiting what the state `wanted` awaits, and there."""
    beam = slice(*beams.starts[words : words + 2])
    rows = beams.held[beam]
    same = grammar.plain[rows[:, state.BOTTOM]] == grammar.plain[wanted[state.BOTTOM]]
    for slot in (state.PHRASE, state.LEFT_START):
        same &= rows[:, slot] == wanted[slot]
    return float(np.clip(beams.belief[beam][same].sum(), 1e-9, 1.0))


def steps_to_rebuild(reanalysis: Reanalysis) -> list[tuple[int, int]]:
    """(place in `reanalysis.rows`, step) for each retrieval, in order.

    The bottom that awaits the token where the parses part is tried until it comes out the new
    way. From there on, every token is tagged and attached again.
    """
    tried = [(0, state.BOTTOM_STEP)] * round(expected_attempts(reanalysis.share))
    steps = [step for step in range(len(state.STEPS)) if step != state.WORD_STEP]
    again = [(place, step) for place in range(1, len(reanalysis.rows)) for step in steps]
    return [(0, state.TOP_STEP), *tried, *again]
