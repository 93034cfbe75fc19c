"""The words that a parser knows, arranged so that predicting one is cheap.

A token's probability is that of its group, times that of its form within the group, times that
of its letter case. Frequent forms have a group each. The other groups hold forms of like
spelling and meaning. All forms outside the vocabulary share one entry per spelling class.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from actr_parse.files import StrPath
from actr_parse.parsing.neural.settings import Settings
from actr_parse.parsing.neural.spelling import (
    SPELLING_CLASSES,
    case,
    form,
    spelling_class,
    suffix_bucket,
)
from actr_parse.parsing.neural.vectors import pretrained_vectors

UNKNOWN = len(SPELLING_CLASSES)  # the first entries stand for unknown forms
GROUP_SIZE = 128
TRAINED_WORDS = 8000  # later entries are too rare to learn an embedding of their own
LETTER_CHOICES = 28  # the letters, the end of the word, and any other character
UNICODE_CHARACTERS = 0x110000


class Token(NamedTuple):
    """A token as numbers. `vector` differs from `entry` for an unknown compound."""

    entry: int
    vector: int
    case: int
    spelling: int
    suffix: int


@dataclass(frozen=True)
class Vocabulary:
    """Arrays have a row per entry: the spelling classes, then `forms`, commonest first.

    `unlisted` is, per spelling class, wordfreq's total frequency of forms outside `forms`.
    """

    forms: Sequence[str]
    vectors: np.ndarray
    groups: np.ndarray
    log_frequencies: np.ndarray
    unlisted: np.ndarray

    @cached_property
    def entries(self) -> dict[str, int]:
        return {word: entry for entry, word in enumerate(self.forms, UNKNOWN)}

    def encode(self, token: str) -> Token:
        word = form(token)
        spelling = spelling_class(word)
        entry = self.entries.get(word, spelling)
        vector = self.entries.get(word.rpartition("-")[2], entry) if entry < UNKNOWN else entry
        return Token(entry, vector, case(token), spelling, suffix_bucket(word))

    def log_share(self, token: str) -> float:
        """ln P(token | its entry and case), which is the same for every parse.

        An unknown compound is drawn part by part, with even odds of going on after each.
        """
        word = form(token)
        digits = -word.count("0") * math.log(10)
        if word in self.entries:
            return digits
        spelling = spelling_class(word)
        if SPELLING_CLASSES[spelling] == "hyphenated":
            return digits + sum(_log_unigram(part, 1) - math.log(2) for part in word.split("-"))
        return digits + _log_unigram(word, self.unlisted[spelling])


def _log_unigram(word: str, total_frequency: float) -> float:
    """Half a form's share by wordfreq, half its chance of being typed at random: never zero."""
    others = sum(not character.isascii() for character in word)
    signs = sum(character.isascii() and not character.isalpha() for character in word)
    typed = (
        -(len(word) + 1) * math.log(LETTER_CHOICES)
        - signs * math.log(2 * 128)
        - others * math.log(2 * UNICODE_CHARACTERS)
    )
    share = _english().get(word, 0) / total_frequency
    return float(np.logaddexp(typed, math.log(share) if share else -math.inf)) - math.log(2)


def _english() -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return get_frequency_dict("en")


def build_vocabulary(tokens: Iterable[str], vectors: StrPath, settings: Settings) -> Vocabulary:
    """The treebank's repeated forms, filled up with the commonest words of English."""
    counts = Counter(map(form, tokens))
    english = _english()
    listed = dict.fromkeys(word for word, count in counts.most_common() if count > 1)
    for word in english:
        if len(listed) >= settings.vocabulary:
            break
        if word.isalpha():
            listed[word] = None
    total = counts.total()
    frequency = {word: (counts[word] / total + english.get(word, 0)) / 2 for word in listed}
    # The treebank's counts come first: they say which forms can learn weights of their own.
    forms = sorted(listed, key=lambda word: (-counts[word], -frequency[word], word))
    unlisted = np.full(UNKNOWN, 1e-9)
    for word, share in english.items():
        if word not in listed:
            unlisted[spelling_class(word)] += share
    shares = [*(unlisted + 1 / total), *(frequency[word] for word in forms)]
    table = pretrained_vectors(vectors, forms, settings.pretrained_size)
    return Vocabulary(
        forms=forms,
        vectors=np.pad(table, ((UNKNOWN, 0), (0, 0))),
        groups=_group(forms, table, settings.frequent_words),
        log_frequencies=np.log(shares).astype(np.float32),
        unlisted=unlisted,
    )


def _group(forms: Sequence[str], vectors: np.ndarray, frequent: int) -> np.ndarray:
    alone = min(frequent, len(forms))
    groups = np.arange(UNKNOWN + len(forms), dtype=np.int32)
    rare = np.arange(alone, len(forms))
    spellings = np.array([spelling_class(word) for word in forms[alone:]])
    parts = [
        part for kind in np.unique(spellings) for part in _split(rare[spellings == kind], vectors)
    ]
    for group, part in enumerate(parts, UNKNOWN + alone):
        groups[UNKNOWN + part] = group
    return groups


def _split(rows: np.ndarray, vectors: np.ndarray) -> list[np.ndarray]:
    """Cut a set of words across its longest axis until each part fits in a group."""
    parts = math.ceil(len(rows) / GROUP_SIZE)
    if parts == 1:
        return [rows]
    points = vectors[rows] - vectors[rows].mean(axis=0)
    axis = np.linalg.eigh(points.T @ points)[1][:, -1]
    ordered = rows[np.argsort(points @ axis, kind="stable")]
    cut = len(rows) * (parts // 2) // parts
    return _split(ordered[:cut], vectors) + _split(ordered[cut:], vectors)
