"""The course of one reading: the parse that the reader holds after each token, and its repairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Ints, Longs
from actr_parse.data.text import Sentence
from actr_parse.parsing.left_corner import reanalysis
from actr_parse.parsing.left_corner.beam import Beams, history, preferred
from actr_parse.parsing.left_corner.prepared import PreparedMemory
from actr_parse.parsing.left_corner.reanalysis import Overturns, Reanalysis
from actr_parse.parsing.settings import ParserSettings
from actr_parse.transitions.left_corner import state
from actr_parse.transitions.left_corner.relations import Relations, after
from actr_parse.transitions.left_corner.steps import Steps


class Course(NamedTuple):
    """`held` has the states of the beams, and then those of the sentence's tree if it has one.

    The tokens from `guided` on follow that tree. Belief is always the parser's own.
    """

    beams: Beams
    held: Ints
    path: Longs  # [token]: its row of `held`
    guided: int
    overturned: Overturns
    repairs: list[Reanalysis]
    contexts: Ints  # [token, step, slot]: the state in which each step was retrieved

    def derivation(
        self, parser: PreparedMemory, sentence: Sentence, row: int, end: int
    ) -> list[Steps]:
        """The steps of the first `end` tokens in the parse that `row` ends."""
        return parser.named(self.held[history(self.held, row, end)], sentence)


def word_spans(sentence: Sentence) -> list[tuple[int, int]]:
    """The range of each displayed word's tokens."""
    starts = np.flatnonzero(np.diff(sentence.rows, prepend=-1)).tolist()
    return list(zip(starts, [*starts[1:], len(sentence.rows)], strict=True))


def course_of(
    parser: PreparedMemory,
    sentence: Sentence,
    settings: ParserSettings,
    spans: Sequence[tuple[int, int]],
) -> Course:
    """The tokens of each of the `spans` are those of the parse preferred after its last."""
    beams, tokens = parser.search(sentence), len(sentence.tokens)
    held, guided = beams.held, tokens
    path = np.concatenate([history(held, preferred(beams, b), b - a) for a, b in spans])
    overturned = reanalysis.overturns(parser.grammar, beams, parser.noticed.reach)
    repairs = reanalysis.reanalyses(parser.grammar, beams, overturned, parser.noticed)
    if sentence.tree is not None:
        given = len(held) + np.arange(1, tokens + 1)
        held = np.vstack([held, parser.states_of(sentence.tree, len(held))])
        guided = 0
        if not settings.gold_trees:
            guided = _first_error(relations_at(parser, sentence, held, np.append(path, given)))
            guided = next(start for start, end in spans if guided < end)
            forced = reanalysis.forced(parser.grammar, beams, held, given[:guided].tolist())
            repairs = [repair for repair in repairs if repair.token < guided] + forced
        path[guided:] = given[guided:]
    contexts = state.contexts_of(parser.grammar, held, path, np.arange(tokens))
    for repair in () if settings.gold_trees and sentence.tree else repairs:
        # The reader met this word on the garden path, and sought its tag there.
        contexts[repair.token, state.TAG_STEP] = held[preferred(beams, repair.token)]
    return Course(beams, held, path, guided, overturned, repairs, contexts)


def _first_error(found: list[Relations]) -> int:
    """The first finite verb of a given tree that the reader takes otherwise, or the last token.

    `found` has the reader's relations for each token, and then the tree's.
    """
    tokens = len(found) // 2
    for token, (own, given) in enumerate(zip(found, found[tokens:], strict=False)):
        if given.subject and not (own.subject and own.subject.head == given.subject.head):
            return token
    return tokens - 1


def relations_at(
    parser: PreparedMemory, sentence: Sentence, held: Ints, rows: Longs
) -> list[Relations]:
    """For each state, the relations of its last token. Those with one history share the work."""
    previous: dict[int, int] = {}
    for row in rows.tolist():
        while row not in previous and held[row, state.LAST_TAG]:
            previous[row] = int(held[row, state.PREVIOUS])
            row = previous[row]
    found: dict[int, Relations] = {}
    order = sorted(previous)
    for row, taken in zip(order, state.steps_taken(held[order]).tolist(), strict=True):
        before = found.get(previous[row]) or Relations()
        found[row] = after(before, parser.steps(taken, sentence, before.place + 1))
    return [found[row] for row in rows.tolist()]
