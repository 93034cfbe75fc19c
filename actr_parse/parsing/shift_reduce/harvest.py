"""From a treebank to a memory of shift-reduce steps and of words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from actr_parse.arrays import Ints
from actr_parse.data.corpora.treebanks import Treebank
from actr_parse.errors import InputError
from actr_parse.jobs import run_parts
from actr_parse.language.lemmas import lemma
from actr_parse.memory.provenance import Provenance
from actr_parse.memory.store import Memory
from actr_parse.memory.table import ChunkTable, Symbols, make_table
from actr_parse.parsing.shift_reduce import lexicon
from actr_parse.parsing.shift_reduce.presets import Preset
from actr_parse.transitions.shift_reduce import state
from actr_parse.transitions.shift_reduce import steps as sr
from actr_parse.trees.node import EMPTY, Node, category, tagged_words

SYSTEM = "shift-reduce"
_TREES_IN_A_PART = 4000
_USES_TO_LEARN_FROM = 40_000


@dataclass(frozen=True)
class StepUses:
    """Each use of a step or a word: its cues' values, its outcome's symbol and its sentence.

    `legal` has a bit for each kind of outcome that could have been retrieved instead.
    """

    values: np.ndarray
    outcomes: np.ndarray
    sources: Ints
    legal: np.ndarray


@dataclass(frozen=True)
class _Part:
    """What some trees give, in symbols of their own. `reasons` say why a tree gave nothing."""

    names: list[str]
    steps: StepUses
    words: StepUses
    reasons: list[str | None]


def gold_steps(tree: Node, preset: Preset) -> list[sr.Step]:
    """The steps that build as much of a tree's annotation as the preset keeps."""
    return sr.oracle(_plain(tree) if preset.plain else tree, preset.outward)


@lru_cache(maxsize=2**12)
def _index(label: str) -> str:
    number = label.rpartition("-")[2]
    return f"-{number}" if number.isdigit() else ""


def _plain(phrase: Node) -> Node:
    """The phrase without function tags, and with no empty elements but fillers and their gaps."""
    index, children = _index(phrase.label), []
    for child in phrase.children:
        if child.word is None:
            if (kept := _plain(child)).children:
                children.append(kept)
        elif child.label != EMPTY or _index(child.word) or (index and len(phrase.children) == 1):
            children.append(child)
    return Node(category(phrase.label) + index, tuple(children))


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
    lengths = [len(taken) for _, taken in numbered]
    ends = np.cumsum(lengths, dtype=int)
    values = np.empty((sum(lengths), len(paths)), np.min_scalar_type(len(symbols)))
    legal = np.empty(len(values), np.int64)
    for (read, taken), end in zip(numbered, ends, strict=True):
        own = slice(end - len(taken), end)
        values[own], legal[own] = state.contexts(readings[read], encoded[taken], paths)
    sources = np.arange(len(sentences), dtype=np.int32)
    outcomes = names[[step for _, taken in numbered for step in taken]]
    step_uses = StepUses(values, outcomes, sources.repeat(lengths), legal)
    cues, tags = lexicon.word_contexts(sentences, symbols.add)
    word_uses = StepUses(cues, tags, sources.repeat([*map(len, sentences)]), np.full(len(tags), -1))
    return _Part(symbols.names, step_uses, word_uses, reasons)


def _joined(parts: Sequence[_Part], table: str, symbols: Symbols) -> StepUses:
    """The parts' uses in common symbols and sentence numbers."""
    columns, sentences = [], 0
    for part in parts:
        common = np.array([symbols.add(name) for name in part.names])
        common = common.astype(np.min_scalar_type(len(symbols)))
        uses = getattr(part, table)
        columns.append(
            (common[uses.values], common[uses.outcomes], uses.sources + sentences, uses.legal)
        )
        sentences += part.reasons.count(None)
    return StepUses(*map(np.concatenate, zip(*columns, strict=True)))


def _learned(table: ChunkTable, uses: StepUses, outcomes: np.ndarray) -> ChunkTable:
    """The table with the weights and noise that best predict a fixed sample of its own uses."""
    from actr_parse.memory.top_k_weights import learn_attention

    rows = np.sort(np.random.default_rng(0).permutation(len(outcomes))[:_USES_TO_LEARN_FROM])
    even = replace(table, weights=np.full(len(table.cues), 0.1), noise=1.0)
    return learn_attention(
        even, uses.values[rows], outcomes[rows], uses.sources[rows], uses.legal[rows], voters=48
    )


def harvest(
    treebank: Treebank, preset: Preset, learn: bool = False, jobs: int | None = 1
) -> Memory:
    """A memory of the treebank, with the preset's weights or, if `learn`, with learned ones."""
    if learn and not preset.noise:
        raise InputError("The paper's weights are all 1. Leave out --preset paper, or --learn.")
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

    steps, words = _joined(parts, "steps", symbols), _joined(parts, "words", symbols)
    words = replace(words, values=lexicon.with_rarity(words.values, symbols))
    del parts

    def table(uses: StepUses, weights: Mapping[str, float], noise: float) -> ChunkTable:
        distinct, outcomes = np.unique(uses.outcomes, return_inverse=True)
        names = [symbols.names[outcome] for outcome in distinct]
        kinds = [state.step_kind(sr.Step.named(name)) for name in names] if uses is steps else 0
        made = make_table(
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
        return _learned(made, uses, outcomes) if learn else made

    tables = {
        "steps": table(steps, preset.weights, preset.noise),
        "words": table(words, lexicon.WEIGHTS, lexicon.NOISE),
    }
    meta = {name: value for name, value in vars(preset).items() if name not in ("weights", "noise")}
    return Memory(SYSTEM, symbols, tables, provenance, meta)
