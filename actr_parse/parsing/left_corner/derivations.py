"""A treebank as left-corner steps, each with the state in which it was taken."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Ints
from actr_parse.jobs import run_parts
from actr_parse.language.heads import head_index
from actr_parse.memory.table import Symbols
from actr_parse.transitions.left_corner import state
from actr_parse.transitions.left_corner.decisions import NULL
from actr_parse.transitions.left_corner.grammar import RESERVED, related_labels
from actr_parse.transitions.left_corner.steps import NONE, Steps, derivation, marked
from actr_parse.trees.node import Node

# The outcomes that every memory has, so that some step is always legal.
_ALWAYS = {"gap": [NONE], "chain": [NONE], "top": [NULL, "X"], "bottom": [NULL]}
_TREES_PER_PART = 2000


class Derivations(NamedTuple):
    """`heads` are the pairs of a phrase and a child that mostly heads it."""

    sentences: list[list[Steps]]
    heads: list[tuple[str, str]]


class StepUses(NamedTuple):
    """Every use of one kind of step: its cues' values, its outcome, and its sentence's number."""

    values: Ints
    outcomes: Ints
    outcome_names: list[str]
    sources: Ints
    always: list[int]  # the outcomes that must always be on offer


def derive(trees: Sequence[Node], jobs: int | None) -> Derivations:
    parts = [trees[at : at + _TREES_PER_PART] for at in range(0, len(trees), _TREES_PER_PART)]
    derived = run_parts(_derive, parts, jobs, "Deriving trees")
    votes = sum((part for _, part in derived), Counter[tuple[str, str, bool]]())
    heads = sorted(key[:2] for key in votes if key[2] and votes[key] > votes[*key[:2], False])
    return Derivations([steps for part, _ in derived for steps in part], heads)


def _derive(trees: Sequence[Node]) -> tuple[list[list[Steps]], Counter[tuple[str, str, bool]]]:
    """Each tree's steps, and how often a child that is not the last turned out to be the head."""
    votes: Counter[tuple[str, str, bool]] = Counter()
    waiting = [marked(tree) for tree in trees]
    while waiting:
        node = waiting.pop()
        waiting += [child for child in node.children if child.children]
        labels = [child.label for child in node.children]
        head = head_index(node.label, labels)
        votes.update((node.label, x, i == head) for i, x in enumerate(labels[:-1][: head + 1]))
    return [derivation(tree) for tree in trees], votes


def label_symbols(derivations: Derivations) -> Symbols:
    """Labels come before words, so that the grammar's tables stay small."""
    labels = {label for steps in derivations.sentences for step in steps for label in step[1:]}
    labels |= {label for names in (*derivations.heads, *_ALWAYS.values()) for label in names}
    related = {name for label in labels for name in related_labels(label)}
    further = {name for label in related for name in related_labels(label)[:4]}
    return Symbols([*RESERVED, *sorted(labels | related | further)])


def step_uses(
    sentences: list[Ints],
    cues: Mapping[str, Sequence[str]],
    grammar: state.Grammar,
    symbols: Symbols,
) -> dict[str, StepUses]:
    """`sentences` have the symbols of each word's steps, and `cues` name slots of the state."""
    slots = {name: [state.SLOTS.index(cue) for cue in names] for name, names in cues.items()}
    found: dict[str, list[Ints]] = {name: [] for name in cues}
    for source, taken in enumerate(sentences):
        places = np.arange(len(taken))
        contexts = state.contexts_of(grammar, state.follow(grammar, taken), places + 1, places)
        needed = state.retrieved(contexts)
        origin = np.full(len(taken), source, np.int32)
        for step, name in enumerate(state.STEPS):
            rows = np.column_stack([contexts[:, step, slots[name]], taken[:, step], origin])
            found[name].append(rows[needed[:, step]])
    uses = {}
    for name in cues:
        rows = np.concatenate(found.pop(name))
        always = np.array([symbols.add(label) for label in _ALWAYS.get(name, [])], np.int32)
        outcomes = np.union1d(rows[:, -2], always)
        uses[name] = StepUses(
            values=rows[:, :-2],
            outcomes=np.searchsorted(outcomes, rows[:, -2]).astype(np.int32),
            outcome_names=[symbols.names[symbol] for symbol in outcomes],
            sources=rows[:, -1],
            always=np.searchsorted(outcomes, always).tolist(),
        )
    return uses
