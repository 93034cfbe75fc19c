"""The left-corner memory parser, behind the interface that all transition systems share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from actr_parse.data.text import Sentence
from actr_parse.memory.store import Memory
from actr_parse.parsing.left_corner.beam import Beams, history, preferred
from actr_parse.parsing.left_corner.course import Course, course_of, word_spans
from actr_parse.parsing.left_corner.explain import explain
from actr_parse.parsing.left_corner.preparation import prepare
from actr_parse.parsing.left_corner.prepared import PreparedMemory
from actr_parse.parsing.left_corner.words import COLUMNS, word_columns
from actr_parse.parsing.records import Parsed
from actr_parse.parsing.result import (
    GAP_COLUMNS,
    REBUILT_COLUMNS,
    STEP_COLUMNS,
    Parse,
    Repair,
    typed_table,
)
from actr_parse.parsing.settings import ParserSettings
from actr_parse.transitions.left_corner.decisions import Decision
from actr_parse.transitions.left_corner.steps import derived_tree, partial_trees
from actr_parse.trees.node import Node

if TYPE_CHECKING:
    from actr_parse.data.corpora.treebanks import Treebank

__all__ = ["explain", "harvest", "hypotheses", "parse_sentences", "process_sentences"]


def harvest(treebank: "Treebank", jobs: int | None = 1) -> Memory:
    from actr_parse.parsing.left_corner.prototypes import harvest  # reading has no use for it

    return harvest.harvest(treebank, jobs)


def _best_tree(parser: PreparedMemory, sentence: Sentence, beams: Beams) -> Node:
    words = len(sentence.tokens)
    rows = history(beams.held, preferred(beams, words), words)
    return derived_tree(parser.named(beams.held[rows], sentence))


def parse_sentences(
    sentences: Sequence[Sentence], memory: Memory, settings: ParserSettings
) -> list[Parsed]:
    parser, parsed = prepare(memory, settings), []
    for sentence in sentences:
        beams = parser.search(sentence)
        parsed.append(Parsed(_best_tree(parser, sentence, beams), not beams.finished))
    return parsed


def process_sentences(
    sentences: Sequence[Sentence], memory: Memory, settings: ParserSettings
) -> Parse:
    """`words` is indexed by the displayed rows that the sentences cover."""
    parser = prepare(memory, settings)
    parts, gaps, rebuilt, trees, repairs = [], [], [], [], []
    steps = [np.empty((0, len(STEP_COLUMNS)))]
    for sentence in sentences:
        course = course_of(parser, sentence, settings, word_spans(sentence))
        words, own_steps, own_gaps, own_rebuilt = word_columns(parser, sentence, course)
        parts.append(words | {"tokens": course.beams.word_probability})
        steps.append(own_steps)
        gaps += own_gaps
        rebuilt += own_rebuilt
        own = Parsed(_best_tree(parser, sentence, course.beams), not course.beams.finished)
        trees.append(Parsed(sentence.tree) if sentence.tree else own)
        repairs += [_repair(parser, sentence, course, found.token) for found in course.repairs]
    columns = {name: np.concatenate([part[name] for part in parts] or [[]]) for name in COLUMNS}
    return Parse(
        pd.DataFrame(columns, index=[row for part in parts for row in part["row"].tolist()]),
        typed_table(GAP_COLUMNS, gaps),
        typed_table(REBUILT_COLUMNS, rebuilt),
        tuple(parsed.tree for parsed in trees),
        np.concatenate([part["tokens"] for part in parts] or [[]]),
        tuple(repairs),
        frozenset(s.rows[-1] for s, parsed in zip(sentences, trees, strict=True) if parsed.failed),
        typed_table(STEP_COLUMNS, np.concatenate(steps)),
    )


def _repair(parser: PreparedMemory, sentence: Sentence, course: Course, token: int) -> Repair:
    before = course.derivation(parser, sentence, preferred(course.beams, token), token)
    after = course.derivation(parser, sentence, int(course.path[token]), token + 1)
    return Repair(sentence.rows[token], partial_trees(before), partial_trees(after))


def hypotheses(
    sentence: Sentence, memory: Memory, settings: ParserSettings
) -> list[list[tuple[float, list[Decision]]]]:
    """After each token, the parses held, best first: each one's belief and decisions so far."""
    parser = prepare(memory, settings)
    beams = parser.search(sentence)
    derivations: list[list[Decision]] = [[]]
    found = []
    for place in range(len(sentence.tokens)):
        first, end = beams.starts[place + 1 : place + 3]
        for previous, steps in parser.last_steps(beams.held[first:end], sentence, place):
            derivations.append([*derivations[previous], steps.decision])
        order = first + np.argsort(-beams.belief[first:end], kind="stable")
        found.append([(float(beams.belief[row]), derivations[row]) for row in order])
    return found
