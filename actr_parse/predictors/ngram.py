"""N-gram surprisal: interpolated, modified Kneser–Ney smoothing (Chen & Goodman 1998)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Longs
from actr_parse.errors import InputError

Sentences = Sequence[Sequence[str]]

ORDER = 5
START, STOP, UNKNOWN = 0, 1, 2
SMALL_TEXT_DISCOUNTS = (0.5, 1.0, 1.5)  # for texts with too few counts to estimate them from


class Level(NamedTuple):
    """The n-grams of one length. A key is (number of the context) × vocabulary size + last word.

    A context's number is its place among the keys of the level below.
    """

    keys: Longs
    discounted: Floats  # by n-gram: (count − discount) / the context's total
    left_over: Floats  # by context: the share that goes to the shorter context


@dataclass(frozen=True)
class KneserNey:
    vocabulary: dict[str, int]
    levels: tuple[Level, ...]

    def surprisals(self, sentences: Sentences) -> Floats:
        """Bits for each token, in one array. Case is ignored, and each sentence starts afresh."""
        ids = _encode(sentences, self.vocabulary)
        size = len(self.vocabulary) + UNKNOWN + 1
        probability = np.full(len(ids), 1 / (size - 1))  # every word but START
        contexts = np.zeros(len(ids), dtype=np.int64)
        for level in self.levels:
            keys = contexts * size + ids
            places = np.minimum(np.searchsorted(level.keys, keys), len(level.keys) - 1)
            seen = (contexts >= 0) & (level.keys[places] == keys)
            left_over = np.where(contexts >= 0, level.left_over[contexts], 1.0)
            probability = seen * level.discounted[places] + left_over * probability
            contexts = _as_contexts(np.where(seen, places, -1), ids)
        return -np.log2(probability[ids > STOP])


def discounts(counts: Longs) -> Floats:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if n.all():
        k = np.arange(1, 4)
        estimates = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
        if (estimates > 0).all():
            return np.array([0.0, *estimates])
    return np.array([0.0, *SMALL_TEXT_DISCOUNTS])


def train_kneser_ney(sentences: Sentences, order: int = ORDER) -> KneserNey:
    words = dict.fromkeys(token.lower() for sentence in sentences for token in sentence)
    vocabulary = {word: number for number, word in enumerate(words, UNKNOWN + 1)}
    ids, size = _encode(sentences, vocabulary), len(vocabulary) + UNKNOWN + 1
    tables: list[tuple[Longs, Longs, Longs, Longs]] = []
    contexts = np.zeros(len(ids), dtype=np.int64)
    while len(tables) < order and len(ends := np.flatnonzero(contexts >= 0)):
        keys, first, numbers, counts = np.unique(
            contexts[ends] * size + ids[ends],
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        ending_here = np.full(len(ids), -1)
        ending_here[ends] = numbers
        tables.append((keys, counts, ends[first], ending_here))
        contexts = _as_contexts(ending_here, ids)
    levels: list[Level] = []
    for n, (keys, counts, _, ending_here) in enumerate(tables):
        if n + 1 < len(tables):
            # A shorter n-gram counts the words that precede it; none precedes a sentence's start.
            preceded = np.bincount(ending_here[tables[n + 1][2]], minlength=len(keys))
            counts = np.where(preceded > 0, preceded, counts)
        counts = counts * (keys % size != START)
        taken = discounts(counts)[np.minimum(counts, 3)]
        context, how_many = keys // size, len(levels[-1].keys) if levels else 1
        totals = np.bincount(context, counts, how_many)
        left_over = np.bincount(context, taken, how_many) / np.maximum(totals, 1)
        levels.append(Level(keys, (counts - taken) / totals[context], left_over + (totals == 0)))
    return KneserNey(vocabulary, tuple(levels))


def _encode(sentences: Sentences, vocabulary: dict[str, int]) -> Longs:
    ids = []
    for sentence in sentences:
        ids += [START, *(vocabulary.get(token.lower(), UNKNOWN) for token in sentence), STOP]
    return np.array(ids, dtype=np.int64)


def _as_contexts(ending_here: Longs, ids: Longs) -> Longs:
    """The n-gram that ends just before each token; -1 if unseen, or in another sentence."""
    return np.where(ids == START, -1, np.roll(ending_here, 1))


def kenlm_surprisals(path: Path, sentences: Sentences) -> Floats:
    """Bits for each token under an ARPA or binary KenLM file, with the tokens' own case."""
    try:
        import kenlm
    except ModuleNotFoundError:
        raise InputError(f"{path}: KenLM files need `pip install kenlm`.") from None
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    try:
        model = kenlm.Model(str(path), config)
    except OSError as error:
        raise InputError(f"{path}: not a KenLM model: {str(error)[:300]}") from None
    scores = [
        s for tokens in sentences for s, _, _ in model.full_scores(" ".join(tokens), eos=False)
    ]
    return -np.array(scores) / np.log10(2)
