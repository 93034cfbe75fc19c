"""The cost of retrieving dependents and heads over k parallel parses, after Boston et al. (2011).

The parses are the left-corner memory's beam. Head rules turn each into dependencies as it grows.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from actr_parse.data.text import Sentence
from actr_parse.errors import InputError
from actr_parse.language.heads import head_index
from actr_parse.memory import activation
from actr_parse.memory.store import Memory, load_memory
from actr_parse.parsing.left_corner.parser import hypotheses
from actr_parse.parsing.memory_parsers import in_parts
from actr_parse.parsing.registry import load_parser
from actr_parse.parsing.settings import ParserSettings
from actr_parse.transitions.left_corner.binarise import CHAIN, PARTIAL, part_of_speech
from actr_parse.transitions.left_corner.decisions import NULL, Decision
from actr_parse.trees.node import category

PARSES = 3
PRODUCTION_S = 0.05
LATENCY_FACTOR_S = 0.14
MAX_STRENGTH = 1.5
TOKEN_S = 0.25  # how fast memory ages as the sentence is read

_PUNCTUATION = {",", ":", ".", "``", "''", "-LRB-", "-RRB-"}
_VERBAL = {"VP", "MD", "TO", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ"}
# What, at the start of an awaited phrase, is already known to hold that phrase's head.
_PROJECTS_FROM = {
    **dict.fromkeys(("S", "SQ", "VP"), _VERBAL),
    "PP": {"IN", "TO"},
    "SBAR": {"IN", "WHNP", "WHADVP", "WHPP"},
}


class Phrase(NamedTuple):
    label: str
    head: int  # a token's place in the sentence


class Fragment(NamedTuple):
    """A/B. `waiting` holds the tokens that will be linked to the head of B, once it is known.

    If B is a single word, the phrase that it will close is `parent`, with `left` before it.
    """

    top: str
    head: int | None
    bottom: str
    waiting: tuple[int, ...]
    parent: str = ""
    left: Phrase | None = None


class DependencyParse(NamedTuple):
    """One parse. `retrieved` is what its last token retrieved; `history` is (token, when)."""

    store: tuple[Fragment, ...] = ()
    tags: tuple[str, ...] = ()
    history: tuple[tuple[int, int], ...] = ()
    retrieved: tuple[int, ...] = ()


@cache
def _left_is_head(parent: str, left: str, right: str) -> bool:
    """A partial phrase holds the head, since the memory's trees grow outwards from it."""
    if PARTIAL in (left[0], right[0]):
        return left[0] == PARTIAL
    phrase = parent.rpartition(CHAIN)[2].removeprefix(PARTIAL)
    return head_index(phrase, [left.partition(CHAIN)[0], right.partition(CHAIN)[0]]) == 0


@cache
def _projects(label: str, awaited: str) -> bool:
    phrase = category(awaited.rpartition(CHAIN)[2].removeprefix(PARTIAL))
    start = category(label.partition(CHAIN)[0].removeprefix(PARTIAL))
    return start == phrase or start in _PROJECTS_FROM.get(phrase, ())


def _attach(
    fragment: Fragment, parent: str, left: Phrase, right: str
) -> tuple[Fragment, list[tuple[int, int]]]:
    """Put `left` under `parent`, the fragment's bottom; gives the links that this settles."""
    if not _left_is_head(parent, left.label, right):
        return Fragment(fragment.top, fragment.head, right, (*fragment.waiting, left.head)), []
    head = left.head if fragment.head is None else fragment.head
    links = [(earlier, left.head) for earlier in fragment.waiting]
    return Fragment(fragment.top, head, right, (left.head,)), links


def advance(state: DependencyParse, decision: Decision) -> DependencyParse:
    """The parse after one more token. Each new dependency retrieves its earlier word."""
    now, store = len(state.tags), list(state.store)
    tags = (*state.tags, part_of_speech(decision.tag))
    finished = Phrase(decision.tag, now)
    links: list[tuple[int, int]] = []
    if store and (last := store[-1]).left is not None:
        closed, links = _attach(store.pop(), last.parent, last.left, decision.tag)
        links += [(earlier, now) for earlier in closed.waiting]
        finished = Phrase(closed.top, now if closed.head is None else closed.head)
    labels = {finished.label, decision.top} - {NULL}
    if store and all(_projects(label, store[-1].bottom) for label in labels):
        # A verb takes its subject at once, as in an eager dependency parser, though the
        # constituents are joined only when the verb phrase is complete.
        links += [(earlier, finished.head) for earlier in store[-1].waiting]
        store[-1] = store[-1]._replace(waiting=())
    if decision.top != NULL:
        store.append(Fragment(decision.top, None, decision.top, ()))
    if store and decision.bottom == NULL:
        store[-1] = store[-1]._replace(parent=store[-1].bottom, left=finished)
    elif store:
        store[-1], settled = _attach(store[-1], store[-1].bottom, finished, decision.bottom)
        links += settled
    retrieved = tuple(a for a, b in links if not _PUNCTUATION & {tags[a], tags[b]})
    history = (*state.history, (now, now), *((token, now) for token in retrieved))
    return DependencyParse(tuple(store), tags, history, retrieved)


def base_level(ages_s: Iterable[float]) -> float:
    """B = ln Σ t^(−d)."""
    return math.log(sum(age**-activation.DECAY for age in ages_s))


@cache
def _retrieval_s(tokens_ago: tuple[int, ...], fan: int) -> float:
    strength = activation.associative_strength(fan) - activation.MAX_STRENGTH + MAX_STRENGTH
    total = base_level(TOKEN_S * n for n in tokens_ago) + strength
    return float(activation.retrieval_time(total, LATENCY_FACTOR_S, 1.0))


def cost_s(state: DependencyParse) -> float:
    """A production for the token, and a production and a retrieval for each dependency.

    The one cue is the word class, so its fan is the number of earlier words of that class.
    """
    now, seconds = len(state.tags) - 1, PRODUCTION_S
    for token in state.retrieved:
        ages = tuple(now - when for used, when in state.history if used == token and when < now)
        fan = sum(tag[:2] == state.tags[token][:2] for tag in state.tags[:now])
        seconds += PRODUCTION_S + _retrieval_s(ages, fan)
    return seconds


def worst_costs_ms(beams: Iterable[Iterable[Sequence[Decision]]]) -> list[float]:
    """For each token, the cost of the slowest of its parses, which all run at once."""
    states: dict[tuple[Decision, ...], DependencyParse] = {(): DependencyParse()}

    def state_of(decisions: tuple[Decision, ...]) -> DependencyParse:
        known = next(n for n in range(len(decisions), -1, -1) if decisions[:n] in states)
        for n in range(known, len(decisions)):
            states[decisions[: n + 1]] = advance(states[decisions[:n]], decisions[n])
        return states[decisions]

    return [1000 * max(cost_s(state_of(tuple(parse))) for parse in beam) for beam in beams]


def parallel_parses(written: str, beam: int | None) -> int:
    """The k of `boston:K`, or else of `--beam`."""
    if written and not (written.isdecimal() and beam in (None, int(written))):
        raise InputError(f"boston:{written}: give the number of parses once, as in boston:50.")
    return int(written) if written else PARSES if beam is None else beam


def _part_costs(
    sentences: Sequence[Sentence], memory: Memory, settings: ParserSettings
) -> list[float]:
    costs = []
    for sentence in sentences:
        beams = hypotheses(sentence, memory, settings)
        costs += worst_costs_ms([parse for _, parse in beam[: settings.beam]] for beam in beams)
    return costs


def retrieval_costs(sentences: Sequence[Sentence], parses: int, jobs: int | None = 1) -> np.ndarray:
    """Milliseconds for each token."""
    memory, settings = load_memory("left-corner"), ParserSettings(beam=parses)
    load_parser(memory).check(settings)
    return np.concatenate(in_parts(_part_costs, sentences, memory, settings, jobs))
