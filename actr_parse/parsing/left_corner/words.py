"""What the left-corner parser did at each displayed word."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.data.text import Sentence
from actr_parse.parsing.left_corner import reanalysis
from actr_parse.parsing.left_corner.beam import history
from actr_parse.parsing.left_corner.course import Course, relations_at, word_spans
from actr_parse.parsing.left_corner.prepared import PreparedMemory
from actr_parse.parsing.result import RELATION_COLUMNS, relation_columns, word_tags
from actr_parse.transitions.left_corner import state

Columns = dict[str, Any]
Row = tuple[Any, ...]
EAGER = 0.2  # the belief in a gap from which its filler is retrieved
COLUMNS = (
    "tag", "action", "label", "activation", "step_activation", "steps", "depth", "closed",
    "carrying", "surprisal", "syntactic_surprisal", "entropy", "reanalysis_probability",
    "steps_rebuilt", "previous_tag", "repair_share", "failure_probability", *RELATION_COLUMNS,
)  # fmt: skip


class Retrievals(NamedTuple):
    """[token, step]: the steps of some tokens. The word itself is left to the reading model."""

    taken: Ints
    needed: np.ndarray
    activation: Floats
    step_activation: Floats
    relative_activation: Floats


def retrievals(parser: PreparedMemory, contexts: Ints, taken: Ints) -> Retrievals:
    needed = state.retrieved(contexts)
    needed[:, state.WORD_STEP] = False
    found = np.zeros((3, *needed.shape))
    for step in np.flatnonzero(needed.any(axis=0)).tolist():
        asked, decider = needed[:, step], parser.deciders[step]
        queries = contexts[asked, step].take(decider.slots, axis=1)
        found[:, asked, step] = parser.activations(step, queries, taken[asked, step])
    return Retrievals(taken, needed, *found)


def _structural_step(parser: PreparedMemory, row: Ints) -> tuple[str, str]:
    """A word projects a new top, or joins the phrase that was awaited."""
    if row[state.TOOK_TOP] != state.NULL:
        return "project", parser.category(row[state.TOOK_TOP])
    return ("join", parser.category(row[state.PHRASE])) if row[state.DEPTH] else ("finish", "")


def _rebuilt_steps(parser: PreparedMemory, held: Ints, found: reanalysis.Reanalysis) -> list[Row]:
    """Rows of `Parse.rebuilt`, less their `row`. An empty gap or chain builds nothing."""
    rows, places = np.array(found.rows), np.arange(found.parting - 1, found.token)
    contexts = state.contexts_of(parser.grammar, held, rows, places)
    steps = retrievals(parser, contexts, state.steps_taken(held[rows]))
    return [
        (
            *(steps.step_activation[at], steps.relative_activation[at]),
            *(state.STEPS[at[1]], parser.category(steps.taken[at]), at == before),
        )
        for before, at in pairwise([None, *reanalysis.steps_to_rebuild(found)])
        if at is not None and steps.needed[at] and steps.taken[at]
    ]


def _gaps(course: Course, reach: int) -> list[tuple[int, Ints]]:
    """The token at which each filler is retrieved, once, and the state that has its gap.

    Readers fill gaps eagerly, so it is the first token where a gap is a serious option. A gap
    that was passed over is filled at the word which shows that it was there.
    """
    beams, held = course.beams, course.held
    found: dict[int, tuple[int, Ints]] = {}
    in_gap = beams.belief * (beams.held[:, state.TOOK_GAP] != 0)
    for token, end in enumerate(beams.starts[2:].tolist()):
        first = beams.starts[token + 1]
        rows = history(held, int(course.path[token]), min(token + 1, reach))
        if token < course.guided and in_gap[first:end].sum() >= EAGER:
            rows.append(first + in_gap[first:end].argmax())
        for row in rows:
            if held[row, state.TOOK_GAP]:
                found.setdefault(held[row, state.GAP_FILLER], (token, held[row]))
    return list(found.values())


def word_columns(
    parser: PreparedMemory, sentence: Sentence, course: Course
) -> tuple[Columns, Floats, list[Row], list[Row]]:
    """The sentence's part of a `Parse`: columns of `words`; rows of `steps`, `gaps`, `rebuilt`."""
    rows, tokens, spans = np.array(sentence.rows), len(sentence.rows), word_spans(sentence)
    starts, ends = np.array(spans).T
    beams, states = course.beams, course.held[course.path]
    overturned = course.overturned.probability.copy()
    rebuilt, again, failure = [], np.zeros(tokens, int), np.zeros(tokens)
    share = np.ones(tokens)
    for found in course.repairs:
        own, token = _rebuilt_steps(parser, course.held, found), found.token
        rebuilt += [(rows[token], *step) for step in own]
        again[token], overturned[token], share[token] = len(own), found.overturned, found.share
        failure[token] = reanalysis.failure_probability(found.overturned, found.share)
    steps = retrievals(parser, course.contexts, state.steps_taken(states))
    counts = steps.needed.sum(axis=1)

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts)

    def any_of(probabilities: Floats) -> Floats:
        return 1 - np.multiply.reduceat(1 - probabilities, starts)

    tags = [step.tag for step in parser.named(states, sentence)]
    relations = relations_at(parser, sentence, course.held, course.path)
    before = course.held[states[starts, state.PREVIOUS]]
    built = [_structural_step(parser, row) for row in states[ends - 1]]
    words = {
        "row": rows[starts],
        "action": [action for action, _ in built],
        "label": [label for _, label in built],
        "activation": total(steps.activation.sum(axis=1)) / total(counts),
        "step_activation": total(steps.step_activation.sum(axis=1)) / total(counts),
        "steps": total(counts),
        "depth": states[ends - 1, state.DEPTH].astype(int),
        "closed": total(states[:, state.CLOSED]).astype(int),
        "carrying": states[ends - 1, state.FILLER] != 0,
        "surprisal": total(np.log2(1 / beams.word_probability)),
        "syntactic_surprisal": total(reanalysis.syntactic_surprisal(beams)),
        "entropy": reanalysis.entropy(beams)[ends - 1],
        "reanalysis_probability": any_of(overturned),
        "steps_rebuilt": total(again),
        "repair_share": np.minimum.reduceat(share, starts),
        "failure_probability": any_of(failure),
        "tag": list(word_tags(sentence.rows, tags).values()),
        "previous_tag": [parser.category(tag) for tag in before[:, state.LAST_TAG]],
        **relation_columns(sentence.rows, tags, relations),
    }
    gaps = [
        (rows[token], parser.category(row[state.TOOK_GAP]), rows[row[state.GAP_FILLER]])
        for token, row in _gaps(course, parser.noticed.reach)
    ]
    each = [steps.step_activation[steps.needed], steps.relative_activation[steps.needed]]
    return words, np.column_stack([np.repeat(rows, counts), *each]), gaps, rebuilt
