"""Lexical retrieval: a word's tag, from its spelling and the words before it.

Each past word is a chunk. A word that memory lacks still matches chunks by its ending, its shape,
the word classes that a dictionary gives it, its rarity and its context.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.compiled import compiled
from actr_parse.memory.table import ChunkTable, Symbols
from actr_parse.memory.top_k import ANY, NO_SOURCE, Index, retrieve
from actr_parse.memory.votes import tally

# Weights learned from the Penn Treebank sample's training split.
WEIGHTS = {
    "word_classes": 0.55,
    "shape": 0.89,
    "last_letter": 0.29,
    "last_two": 0.26,
    "last_three": 0.02,
    "word": 0.48,
    "previous_tag": 0.47,
    "earlier_tag": 0.14,
    "previous_word": 0.24,
    "rare": 0.4,
}
NOISE = 2.26
VOTERS = 24
CUES = tuple(WEIGHTS)
_WORD, _PREVIOUS_TAG, _EARLIER_TAG, _PREVIOUS_WORD, _RARE = range(5, 10)
_RARE_USES = 4  # an unknown word behaves like those that were read at most this often
_RUNS = re.compile(r"(.)\1+")


@lru_cache(maxsize=2**17)
def spelling(word: str) -> tuple[str, ...]:
    """The values of the cues that need no context."""
    from lemminflect import getAllLemmas

    lower = word.lower()
    classes = [
        kind + ("" if lower in lemmas else "+")  # "+" marks an inflected form
        for kind, lemmas in sorted(getAllLemmas(lower).items())
    ]
    letters = (
        "A" if c.isupper() else "a" if c.isalpha() else "9" if c.isdigit() else c for c in word
    )
    shape = _RUNS.sub(r"\1", "".join(letters))[:4]
    return " ".join(classes), shape, lower[-1:], lower[-2:], lower[-3:], lower


def word_contexts(
    sentences: Sequence[Sequence[tuple[str, str]]], symbol: Callable[[str], int]
) -> tuple[Ints, Ints]:
    """For each (word, tag) of the sentences, the cues' values but rarity, and the tag's symbol."""
    types: dict[tuple[str, str], int] = {}
    tokens = [types.setdefault(pair, len(types)) for sentence in sentences for pair in sentence]
    known = [[symbol(name) for name in (*spelling(word), tag)] for word, tag in types]
    rows = np.array(known, np.int32).reshape(-1, _WORD + 2)[tokens]
    words, tags = rows[:, _WORD], rows[:, -1]
    place = np.array([i for sentence in sentences for i in range(len(sentence))], np.int32)
    before = [
        np.where(place >= back, np.roll(column, back), 0)
        for column, back in ((tags, 1), (tags, 2), (words, 1))
    ]
    return np.column_stack([rows[:, :-1], *before]), tags


def with_rarity(values: np.ndarray, symbols: Symbols) -> Ints:
    """A whole treebank's `word_contexts`, with the one cue that depends on all of them."""
    words = values[:, _WORD]
    return np.column_stack([values, _rarity(np.bincount(words)[words], symbols)])


def _rarity(uses: np.ndarray, symbols: Symbols) -> Ints:
    return np.where(uses <= _RARE_USES, symbols.find("yes"), symbols.find("no")).astype(np.int32)


class Lexicon:
    """Tags sentences from a table of word chunks, whose outcomes are tags."""

    def __init__(self, table: ChunkTable, symbols: Symbols) -> None:
        self.table, self.symbols = table, symbols
        self._tags = np.array([symbols.find(tag) for tag in table.outcome_names], np.int32)
        # One place more than there are symbols, so that an unknown word's −1 finds no uses.
        self._rare = _rarity(
            np.bincount(table.values[:, _WORD], table.counts, len(symbols) + 1), symbols
        )
        self._spelling = lru_cache(maxsize=2**17)(lambda w: [*map(symbols.find, spelling(w))])

    def readings(
        self, words: Sequence[str], given: Sequence[str | None] | None, limit: int
    ) -> list[list[tuple[str, float]]]:
        """Each word's likeliest tags, at most `limit`, with their shares. `given` tags stand."""
        given = given or [None] * len(words)
        if all(given):
            return [[(tag, 1.0)] for tag in given if tag]
        spellings = np.array([self._spelling(word) for word in words], np.int32)
        spellings = np.column_stack([spellings, self._rare[spellings[:, _WORD]]])
        fixed = np.array([self.symbols.find(tag) if tag else 0 for tag in given], np.int32)
        table, names = self.table, self.table.outcome_names
        tags, shares = _tag(table.index, table.weights, table.noise, self._tags, spellings, fixed)
        ranked = zip(given, tags[:, :limit].tolist(), shares[:, :limit].tolist(), strict=True)
        return [
            [(tag, 1.0)] if tag else [(names[t], s) for t, s in zip(ts, ss, strict=True) if s]
            for tag, ts, ss in ranked
        ]


@compiled
def _tag(
    index: Index, weights: Floats, noise: float, tag_symbols: Ints, spellings: Ints, fixed: Ints
) -> tuple[Ints, Floats]:
    """From left to right, each word's tags and their Boltzmann shares, the likeliest first."""
    tags, shares = np.zeros((len(fixed), VOTERS), np.int32), np.zeros((len(fixed), VOTERS))
    query = np.zeros(len(weights), np.int32)
    found, activations = np.empty(VOTERS, np.int32), np.empty(VOTERS)
    for word in range(len(fixed)):
        for cue in range(_WORD + 1):
            query[cue] = spellings[word, cue]
        query[_RARE], tag = spellings[word, -1], fixed[word]
        if not tag:
            n = retrieve(index, query, weights, ANY, NO_SOURCE, found, activations)
            n = tally(index.outcomes, found[:n], activations, noise, tags[word], shares[word])
            tag = tag_symbols[tags[word, 0]]
        query[_EARLIER_TAG], query[_PREVIOUS_TAG] = query[_PREVIOUS_TAG], tag
        query[_PREVIOUS_WORD] = query[_WORD]
    return tags, shares
