"""A memory of exemplars, such as `left-corner`, made ready to parse with.

Each use of a step is a chunk of its own, which a cue matches exactly or not at all.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.compiled import compiled
from actr_parse.errors import InputError
from actr_parse.language.lemmas import lemma
from actr_parse.memory.activation import lexical_scale
from actr_parse.memory.shares import (
    MAX_LOG_ODDS,
    Focused,
    attention,
    boltzmann_shares,
    focus_table,
    most_active,
    most_log_odds,
    spreading,
)
from actr_parse.memory.store import Memory
from actr_parse.memory.table import ChunkTable, Symbols
from actr_parse.parsing.left_corner import beam, lexicon
from actr_parse.parsing.left_corner.prepared import Competition, PreparedMemory
from actr_parse.parsing.left_corner.reanalysis import Noticed
from actr_parse.transitions.left_corner import state

LAYOUT = 1  # of the tables and their cues


def focused(
    table: ChunkTable,
    about: Mapping[str, Any],
    symbols: int,
    cue_weights: Mapping[str, float] | None = None,
    strict: bool = False,
) -> Focused:
    """The table ready for retrieval. A user's weight for a cue replaces it in every attention."""
    changes = {cue: weight for cue, weight in (cue_weights or {}).items() if cue in table.cues}
    special = {
        value: replace(table, weights=np.array(weights)).weights_with(changes)
        for value, weights in about["special"]
    }
    table, focus = replace(table, weights=table.weights_with(changes)), about["focus"]
    strength = about["max_strength"]
    for weights in (table.weights, *special.values()):
        if most_log_odds(weights, table.noise, strength) > MAX_LOG_ODDS:
            raise InputError(
                f"The weights of the cues {', '.join(changes or table.cues)} are too large: those "
                f"of one step may add up to {MAX_LOG_ODDS * table.noise / strength:.1f}."
            )
    return focus_table(table, focus, focus * strict, strength, special, symbols)


def shares_of(
    view: Focused, table: ChunkTable, symbols: Symbols, cues: Iterable[Sequence[str]]
) -> Floats:
    """For each set of cues' values, the probability of each of the table's outcomes."""
    queries = np.array([[*map(symbols.find, values)] for values in cues], np.int32)
    shares = np.empty((len(queries), len(table.outcome_names)))
    boltzmann_shares(view, queries, shares)
    return shares + beam.GUESS


@compiled(makes_arrays=False)
def _activations(chunks: Focused, queries: Ints, outcomes: Ints, found: Floats) -> None:
    """For each step, its best chunk's activation and base level, and the cues' total weight."""
    for i in range(len(outcomes)):
        found[0, i], found[1, i] = most_active(chunks, queries[i], np.int64(outcomes[i]))
        found[2, i] = 0
        for weight in chunks.weights[attention(chunks, queries[i])]:
            found[2, i] += weight


class PreparedExemplars(PreparedMemory):
    width, floor, noticed = 300, 1e-5, Noticed(bits=2.75, belief=0.1, reach=5)

    def __init__(self, memory: Memory, width: int | None, cue_weights: dict[str, float]) -> None:
        self.exemplars = memory.tables
        self.views = {
            name: focused(
                table, memory.meta["tables"][name], len(memory.symbols), cue_weights, name == "word"
            )
            for name, table in self.exemplars.items()
        }
        super().__init__(memory, self.views, width)
        self.weakest = float(self.tables["tag"].base.min())
        words = self.exemplars["word"]
        counts = np.bincount(words.outcomes, words.counts)
        self.uses = dict(zip(words.outcome_names, counts.tolist(), strict=True))
        self._treebank = dict(zip(words.outcome_names, counts / counts.sum(), strict=True))

    def is_consistent(self) -> bool:
        return (
            super().is_consistent()
            and all(0 <= view.focus <= len(view.columns) for view in self.views.values())
            and self.memory.arrays["tag_masses"].shape == (len(self.tags),)
            and (self.tables["lexicon"].cues, self.tables["capitals"].cues)
            == (lexicon.LEXICAL_CUES, lexicon.CAPITAL_CUES)
        )

    def word_symbol(self, word: str) -> int:
        return self.symbols.find(word)

    def _shares(self, name: str, cues: Iterable[Sequence[str]]) -> Floats:
        return shares_of(self.views[name], self.exemplars[name], self.symbols, cues)

    def _readings(self, token: str, opening: str, given: str | None) -> beam.Readings:
        word = token.lower()
        (recalled,) = self._shares("lexicon", [lexicon.lexical_cues(word)])
        shares = lexicon.with_dictionary(word, self.uses.get(word, 0), recalled, self.tags)
        masses = self.memory.arrays["tag_masses"]
        priors = np.minimum(lexicon.frequency(word, self._treebank) * shares / masses, 1.0)
        tags = self._tags_to_try(shares, given)
        case = self.tables["capitals"].outcome_names.index(lexicon.capitals(token))
        found = np.zeros(len(tags), beam.READING)
        found["tag"], found["word"], found["prior"] = tags, self.symbols.find(word), priors[tags]
        found["outcome"] = self.outcome_of[state.WORD_STEP].get(self.symbols.find(word), -1)
        found["lemma"] = [self.symbols.find(lemma(word, self.plain_tags[tag])) for tag in tags]
        cases = self._shares("capitals", [(self.tags[tag], opening, word) for tag in tags])
        found["spelling"] = cases[:, case]
        return found

    def activations(self, step: int, queries: Ints, taken: Ints) -> tuple[Floats, ...]:
        view, outcomes = self.views[state.STEPS[step]], self.outcomes(step, taken)
        found = np.empty((3, len(queries)))
        _activations(view, queries, outcomes, found)
        full, base = np.maximum(found[:2], self.weakest)  # a guessed step has no chunk
        share = np.zeros(len(queries))
        if step != state.WORD_STEP:  # a word's share is not timed, and would need the lexicon
            shares = np.empty((len(queries), len(self.deciders[step].outcomes)))
            boltzmann_shares(view, queries, shares)
            share = shares[np.arange(len(queries)), outcomes] * (outcomes >= 0)
        return full, lexical_scale(full, base, found[2]), np.log(share + beam.GUESS)

    def options(self, name: str) -> np.ndarray:
        return np.arange(len(self.tables[name].outcome_names))

    def competition(self, step: int, query: Ints) -> Competition:
        table, view = self.exemplars[state.STEPS[step]], self.views[state.STEPS[step]]
        required = view.required
        chunks = np.flatnonzero((table.values[:, :required] == query[:required]).all(axis=1))
        return Competition(chunks, table.cues, spreading(view, query)[chunks])
