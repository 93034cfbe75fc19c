"""From a treebank to a memory of shift-reduce steps and of words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from actr_parse.data.treebanks import Treebank
from actr_parse.errors import InputError
from actr_parse.jobs import run_parts
from actr_parse.memory.provenance import Provenance
from actr_parse.memory.store import Memory
from actr_parse.memory.table import ChunkTable, Ints, Symbols, make_table
from actr_parse.parsing import lexicon
from actr_parse.parsing.shift_reduce_presets import Preset
from actr_parse.transitions import shift_reduce as sr
from actr_parse.transitions import shift_reduce_state as state
from actr_parse.trees.lemmas import lemma
from actr_parse.trees.node import EMPTY, Node, category, tagged_words

SYSTEM = "shift-reduce"
_TREES_IN_A_PART = 4000


@dataclass(frozen=True)
class Uses:
    """Each use of a step or a word: its cues' values, its outcome's symbol and its sentence.

    `legal` has a bit for each kind of outcome that could have been retrieved instead.
    """

    values: Ints
    outcomes: Ints
    sources: Ints
    legal: np.ndarray


@dataclass(frozen=True)
class _Part:
    """What some trees give, in symbols of their own. `reasons` say why a tree gave nothing."""

    names: list[str]
    steps: Uses
    words: Uses
    reasons: list[str | None]


def gold_steps(tree: Node, preset: Preset) -> list[sr.Step]:
    """The steps that build as much of a tree's annotation as the preset keeps."""
    if not (preset.function_tags and preset.all_gaps):
        (tree,) = _simplified(tree, preset, False)
    return sr.oracle(tree, preset.outward)


def _simplified(node: Node, preset: Preset, in_filler: bool) -> list[Node]:
    indexed = (node.label if node.word is None else node.word).rpartition("-")[2].isdigit()
    if node.word is not None:
        return [node] if node.label != EMPTY or preset.all_gaps or indexed or in_filler else []
    children = [kept for child in node.children for kept in _simplified(child, preset, indexed)]
    label = node.label
    if not preset.function_tags:
        label = category(label) + (label[label.rindex("-") :] if indexed else "")
    return [Node(label, tuple(children))] if children else []


def _harvest_part(trees: Sequence[Node], preset: Preset) -> _Part:
    symbols = Symbols(state.FIXED_SYMBOLS)
    steps: dict[sr.Step, int] = {}
    tokens: dict[tuple[str, str], int] = {}
    sentences, numbered, reasons = [], [], []
    for tree in trees:
        derivation = sr.as_remembered(gold_steps(tree, preset))
        reasons.append(sr.limit_passed(derivation))
        if not reasons[-1]:
            sentences.append(tagged_words(tree))
            read = [tokens.setdefault(token, len(tokens)) for token in sentences[-1]]
            numbered.append((read, [steps.setdefault(step, len(steps)) for step in derivation]))
    readings = np.array([state.encode_token(*t, lemma(*t), symbols.add) for t in tokens], np.int32)
    encoded = np.array([state.encode_step(step, symbols.add) for step in steps], np.int32)
    names = np.array([symbols.add(step.name) for step in steps], np.int32)
    paths = state.cue_paths(list(preset.weights))
    seen = [state.contexts(readings[read], encoded[taken], paths) for read, taken in numbered]
    sources = np.arange(len(sentences), dtype=np.int32)
    step_uses = Uses(
        np.concatenate([np.zeros((0, len(paths)), np.int32), *(values for values, _ in seen)]),
        names[[step for _, taken in numbered for step in taken]],
        sources.repeat([len(taken) for _, taken in numbered]),
        np.concatenate([np.zeros(0, np.int64), *(legal for _, legal in seen)]),
    )
    values, tags = lexicon.word_contexts(sentences, symbols.add)
    word_uses = Uses(values, tags, sources.repeat([*map(len, sentences)]), np.full(len(tags), -1))
    return _Part(symbols.names, step_uses, word_uses, reasons)


def _joined(parts: Sequence[_Part], table: str, symbols: Symbols) -> Uses:
    """The parts' uses in common symbols and sentence numbers."""
    columns, sentences = [], 0
    for part in parts:
        common = np.array([symbols.add(name) for name in part.names], np.int32)
        uses = getattr(part, table)
        columns.append(
            (common[uses.values], common[uses.outcomes], uses.sources + sentences, uses.legal)
        )
        sentences += part.reasons.count(None)
    return Uses(*map(np.concatenate, zip(*columns, strict=True)))


def harvest(treebank: Treebank, preset: Preset, learn: bool = False, jobs: int = 1) -> Memory:
    """A memory of the treebank, with the preset's weights or, if `learn`, with learned ones."""
    trees = treebank.trees
    slices = [trees[i : i + _TREES_IN_A_PART] for i in range(0, len(trees), _TREES_IN_A_PART)]
    parts = run_parts(partial(_harvest_part, preset=preset), slices, jobs, "Harvesting")
    reasons = [reason for part in parts for reason in part.reasons]
    left_out = Counter(filter(None, reasons))
    used = [tree for tree, reason in zip(trees, reasons, strict=True) if not reason]
    if not used:
        raise InputError(f"{', '.join(treebank.sources)}: every tree has {' or '.join(left_out)}.")
    provenance = Provenance.of(treebank, used, left_out)
    symbols = Symbols(state.FIXED_SYMBOLS)

    def table(name: str, weights: dict[str, float], noise: float) -> ChunkTable:
        uses = _joined(parts, name, symbols)
        distinct, outcomes = np.unique(uses.outcomes, return_inverse=True)
        names = [symbols.names[outcome] for outcome in distinct]
        kinds = [state.step_kind(sr.Step.named(step)) for step in names] if name == "steps" else 0
        return make_table(
            list(weights),
            uses.values,
            outcomes,
            names,
            words=provenance.words,
            outcome_kinds=kinds,
            sources=uses.sources,
            weights=list(weights.values()),
            noise=noise,
        )

    tables = {
        "steps": table("steps", dict(preset.weights), preset.noise),
        "words": table("words", lexicon.WEIGHTS, lexicon.NOISE),
    }
    meta = {name: value for name, value in vars(preset).items() if name not in ("weights", "noise")}
    return Memory(SYSTEM, symbols, tables, provenance, meta)
