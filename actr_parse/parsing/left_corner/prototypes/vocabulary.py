"""The words that a memory of prototypes tells apart, their vectors and their classes."""

import re
import unicodedata
from collections import Counter
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Ints, Longs, Singles
from actr_parse.files import bundled
from actr_parse.memory.table import Symbols
from actr_parse.parsing.left_corner.prototypes.frames import frame_strengths
from actr_parse.transitions.left_corner.steps import Steps

_EMBEDDING_SD, _FRAME_SD = 0.35, 0.4  # the larger, the more that part steers retrieval at first
LEAST_USES = 4  # for a word without a bundled vector to get one of its own
_OWN_CLASS_SHARE = 1.5e-4  # of the treebank's tokens, from which a word is a class by itself
_TOKENS_PER_CLASS, _MOST_CLASSES = 1000, 160
_ENDINGS = ("ing", "ed", "ly", "er", "est", "al", "ic", "s", "y", "")
_DIGIT = re.compile(r"\d")


class WordVectors(NamedTuple):
    rows: dict[str, int]
    vectors: Singles
    frames: int  # how many of the last dimensions tell of a verb's frames


@cache
def word_vectors() -> WordVectors:
    """What is known of English words before any treebank: see models/word-vectors.md."""
    with np.load(bundled("models") / "word-vectors.npz") as stored:
        words = stored["words"].tobytes().decode().split("\n")
        vectors = stored["vectors"] / np.float32(stored["steps_per_sd"])
        frames = len(stored["frames"])
    vectors[:, :-frames] *= _EMBEDDING_SD
    vectors[:, -frames:] *= _FRAME_SD
    return WordVectors({word: row for row, word in enumerate(words)}, vectors, frames)


def form(word: str) -> str:
    """A word in lower case as the vocabulary lists it, with 0 for each digit."""
    return _DIGIT.sub("0", unicodedata.normalize("NFC", word))


def stand_in(word: str) -> str:
    """The name for a form that is too rare to have a vector, such as "(rare word in -ing)"."""
    if not any(map(str.isalnum, word)):
        return "(rare mark)"
    if not any(map(str.isalpha, word)):
        return "(rare number)"
    ending = next(ending for ending in _ENDINGS if word.endswith(ending))
    return f"(rare {'compound' if '-' in word else 'word'}{f' in -{ending}' * bool(ending)})"


class Vocabulary(NamedTuple):
    """`is_word` says which symbols have a word's vector; its last entry serves −1."""

    symbols: Symbols
    is_word: np.ndarray

    @classmethod
    def of(cls, tokens: Counter[str], symbols: Symbols) -> "Vocabulary":
        """Add the bundled words, the treebank's other frequent forms, and stand-ins."""
        uses: Counter[str] = Counter()
        for word, count in tokens.items():
            uses[form(word)] += count
        own = sorted(word for word, count in uses.items() if count >= LEAST_USES or _is_mark(word))
        rare = [stand_in(word) for end in _ENDINGS for word in (f"x{end}", f"x-x{end}", "0", "?")]
        words = [symbols.add(word) for word in (*word_vectors().rows, *own, *rare)]
        return cls(symbols, np.isin(np.arange(len(symbols) + 1), words))

    def symbol(self, word: str) -> int:
        symbol = self.symbols.find(form(word))
        return symbol if self.is_word[symbol] else self.symbols.find(stand_in(word))


def first_vectors(symbols: Symbols, sentences: list[list[Steps]]) -> Singles:
    """[symbol, dimension]: each word's vector before consolidation moves it."""
    known = word_vectors()
    vectors = np.zeros((len(symbols) + 1, known.vectors.shape[1]), np.float32)
    vectors[[symbols.find(word) for word in known.rows]] = known.vectors
    frames = frame_strengths(vectors[:, -known.frames :], symbols, chain.from_iterable(sentences))
    return np.hstack([vectors, frames])


def _is_mark(word: str) -> bool:
    return len(word) <= 2 and not any(map(str.isalnum, word))


def word_classes(vectors: Singles, uses: Longs) -> Ints:
    """For each word, the commonest word of its class. Rarer words share classes, by k-means."""
    classes = np.arange(len(uses), dtype=np.int32)
    lengths = np.linalg.norm(vectors, axis=1)
    shared = np.flatnonzero((lengths > 0) & (uses < max(_OWN_CLASS_SHARE * uses.sum(), 20)))
    directions, weights = vectors[shared] / lengths[shared, None], np.sqrt(uses[shared])
    met = np.flatnonzero(weights)
    count = int(np.clip(uses[shared].sum() // _TOKENS_PER_CLASS, 1, _MOST_CLASSES))
    centres = directions[np.random.default_rng(0).choice(met if len(met) else 1, count, False)]
    for _ in range(15):
        nearest = (directions[met] @ centres.T).argmax(axis=1)
        centres += (np.arange(count)[:, None] == nearest) * weights[met] @ directions[met]
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    nearest = (directions @ centres.T).argmax(axis=1)
    for centre in np.unique(nearest):
        members = shared[nearest == centre]
        classes[members] = members[uses[members].argmax()]
    return classes
