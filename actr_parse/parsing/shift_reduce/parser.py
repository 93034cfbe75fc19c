"""What the shift-reduce parser does at each word of a text.

A self-paced reader cannot see the next word. So the steps that take time after a word are
retrieved without the cues that look ahead, and when the next word appears the state is put right:
from the gold tree, or by the steps that the parser takes with that word in view.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats, Ints
from actr_parse.data.text import Sentence
from actr_parse.memory.activation import boltzmann_shares, lexical_scale
from actr_parse.memory.store import Memory
from actr_parse.parsing.records import (
    Parsed,
    Retrieval,
    TokenExplanation,
    named_cues,
    retrieved_chunks,
)
from actr_parse.parsing.result import GAP_COLUMNS, Parse, typed_table, word_tags
from actr_parse.parsing.settings import ParserSettings
from actr_parse.parsing.shift_reduce.prepared import Derivation, PreparedMemory
from actr_parse.parsing.shift_reduce.search import Chooser, fillers_taken, history, integrate
from actr_parse.transitions.shift_reduce import state
from actr_parse.transitions.shift_reduce import steps as sr
from actr_parse.trees.node import ROOT, category


@dataclass(frozen=True)
class _Retrievals:
    """A sentence's retrievals: each one's token, the state it led to, its cues and its chunks.

    `activation` and `base` are means over the retrieved chunks, weighted as their votes are.
    """

    rows: Ints
    tokens: Ints
    made: Ints
    queries: Ints
    chunks: Ints
    activation: Floats
    base: Floats


def _retrieve(parser: PreparedMemory, chooser: Chooser, rows: Ints, starts: Ints) -> _Retrievals:
    rows, made, queries, chunks, active = integrate(parser.table.index, chooser, rows, starts)
    votes = chunks >= 0
    shares = (
        boltzmann_shares(active, chooser.noise)
        if chooser.noise
        else votes / votes.sum(axis=1, keepdims=True)
    )
    tokens = rows[rows[made, state.BEFORE], state.POSITION] - 1
    activation = (shares * np.where(votes, active, 0.0)).sum(axis=1)
    base = (shares * parser.table.base[chunks]).sum(axis=1)
    return _Retrievals(rows, tokens, made, queries, chunks, activation, base)


def parse_sentences(
    sentences: Sequence[Sentence], memory: Memory, settings: ParserSettings
) -> list[Parsed]:
    parser = PreparedMemory(memory, settings)
    return [Parsed(found.tree(), found.failed) for found in map(parser.derive, sentences)]


def process_sentences(
    sentences: Sequence[Sentence], memory: Memory, settings: ParserSettings
) -> Parse:
    """The tables that the reading model needs, indexed by the sentences' displayed words."""
    parser = PreparedMemory(memory, settings)
    words: dict[int, dict[str, Any]] = {}
    gaps: list[tuple[int, str, int]] = []
    trees = []
    for sentence in sentences:
        found = parser.derive(sentence)
        timed = _retrieve(parser, parser.blind, found.rows, found.best[1:-1])
        _add_words(words, sentence, found, timed, parser.steps)
        gaps += _gaps(sentence, found, timed)
        trees.append((settings.gold_trees and sentence.tree) or found.tree())
    table = pd.DataFrame(list(words.values()), index=list(words), columns=list(_NEW_WORD))
    # A word has no retrieval only if memory holds no legal step at the end of a sentence.
    steps = np.maximum(table["steps"].to_numpy(float), 1)
    table["activation"] /= steps
    on_scale = lexical_scale(
        table["activation"], table.pop("base") / steps, parser.blind.weights.sum()
    )
    table.insert(4, "step_activation", on_scale)
    return Parse(table, typed_table(GAP_COLUMNS, gaps), trees=tuple(trees))


_NEW_WORD = {
    "tag": "", "action": sr.SHIFT, "label": "", "activation": 0.0, "base": 0.0, "steps": 0,
    "depth": 1, "closed": 0, "carrying": False,
}  # fmt: skip


def _add_words(
    words: dict[int, dict[str, Any]],
    sentence: Sentence,
    found: Derivation,
    timed: _Retrievals,
    steps: Sequence[sr.Step],
) -> None:
    """Sum a sentence's retrievals into its displayed words."""
    rows = timed.rows
    readings = rows[rows[found.best[1:-1], state.BEFORE], state.NEXT].tolist()
    for row, tag in word_tags(sentence.rows, [found.tags[r] for r in readings]).items():
        words[row] = _NEW_WORD | {"tag": tag}
    after = rows[timed.made][:, [state.STEP, state.DEPTH, state.FILLER]]
    columns: list[np.ndarray] = [timed.tokens, timed.activation, timed.base, *after.T]
    for token, activation, base, taken, depth, filler in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        word, step = words[sentence.rows[token]], steps[taken]
        word["activation"] += activation
        word["base"] += base
        word["steps"] += 1
        word["depth"], word["carrying"] = depth - (step.action == sr.SHIFT), filler != 0
        if step.action != sr.SHIFT and step.label != ROOT:
            word["action"], word["label"] = step.action, step.label
            word["closed"] += step.action != sr.GAP and step.label[0] != sr.PART


def _gaps(
    sentence: Sentence, found: Derivation, timed: _Retrievals
) -> Iterator[tuple[int, str, int]]:
    """A filler is retrieved where its gap is postulated: after a word, or as the next appears."""
    rows, last = timed.rows, len(sentence.tokens) - 1
    fillers = rows[timed.made, state.FILLED]
    expected = [(token, token, f) for token, f in zip(timed.tokens, fillers, strict=True) if f]
    put_right = [(min(after + 1, last), after, f) for after, f in fillers_taken(rows, found.best)]
    done = set()
    for token, after, filler in sorted(expected + put_right, key=lambda gap: gap[:2]):
        end = max(rows[filler, state.POSITION] - 1, 0)
        if (key := (sentence.rows[max(after, 0)], end)) not in done:
            done.add(key)
            label = category(found.steps[rows[filler, state.STEP]].label)
            yield sentence.rows[token], label, sentence.rows[end]


def _with_next_word(parser: PreparedMemory, found: Derivation) -> _Retrievals:
    """The retrievals along the final parse, with the next word in view if the settings allow."""
    states = history(found.rows, found.best[-1])
    before = np.append(found.rows[states, state.BEFORE], found.best[-1])
    _, first = np.unique(found.rows[before, state.POSITION], return_index=True)
    return _retrieve(parser, parser.seeing, found.rows, before[first[1:]])


def lookahead_activations(
    sentences: Sequence[Sentence], memory: Memory, settings: ParserSettings
) -> Floats:
    """The paper's figure for each displayed word: its steps' mean activation."""
    parser = PreparedMemory(memory, settings)
    rows, activations = [], []
    for sentence in sentences:
        seen = _with_next_word(parser, parser.derive(sentence))
        rows += [sentence.rows[token] for token in seen.tokens]
        activations += seen.activation.tolist()
    means = pd.Series(activations, dtype=float).groupby(rows).mean()
    return means.reindex(sorted({row for s in sentences for row in s.rows})).to_numpy()


def explain(sentence: Sentence, memory: Memory, settings: ParserSettings) -> list[TokenExplanation]:
    """The retrievals that take time at each token, and the partial parse that they leave."""
    parser = PreparedMemory(memory, settings)
    found, table, weights = parser.derive(sentence), parser.table, parser.blind.weights
    timed = _retrieve(parser, parser.blind, found.rows, found.best[1:-1])
    found = replace(found, rows=timed.rows)
    explained = []
    for token, (word, row) in enumerate(zip(sentence.tokens, sentence.rows, strict=True)):
        end, retrievals = found.best[token + 1], []
        for i in np.flatnonzero(timed.tokens == token):
            step = parser.steps[timed.rows[timed.made[i], state.STEP]]
            end = end if step.action == sr.SHIFT else timed.made[i]
            cues = named_cues(table, memory.symbols, timed.queries[i])
            retrievals.append(
                Retrieval(
                    step.name,
                    float(timed.activation[i]),
                    {cue: cues[cue] for cue, w in zip(table.cues, weights, strict=True) if w},
                    retrieved_chunks(
                        table, memory.symbols, timed.queries[i], timed.chunks[i], weights
                    ),
                )
            )
        steps, tagged = found.path(end)
        stack = tuple(sr.build_stack(steps, tagged))
        explained.append(TokenExplanation(word, row, tagged[-1][1], stack, tuple(retrievals)))
    return explained
