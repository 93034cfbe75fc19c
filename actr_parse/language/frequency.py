"""How common words are, from the wordfreq package."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from actr_parse.arrays import Floats

UNKNOWN_FREQUENCY = 1e-8  # the rarest that wordfreq lists
# Assumed: a price or a dash is in no word list, yet is no strange word to a reader.
NUMERAL_FREQUENCY = 1e-5
PUNCTUATION_FREQUENCY = 1e-3


def _frequency(word: str) -> float:
    import wordfreq

    if not any(map(str.isalnum, word)):
        return PUNCTUATION_FREQUENCY
    least = UNKNOWN_FREQUENCY if any(map(str.isalpha, word)) else NUMERAL_FREQUENCY
    word = word.replace("’", "'")
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    forms = {word, unaccented, re.sub(r"(?<=\w)'s\b", "", unaccented)}
    return max(wordfreq.word_frequency(form, "en", minimum=least) for form in forms)


def word_frequency(words: Iterable[str]) -> Floats:
    """Each word's share of running English text, never zero.

    Case and attached punctuation do not count. A word is at least as familiar as it is without
    its accents or its 's.
    """
    words = list(words)
    shares = {word: _frequency(word) for word in set(words)}
    return np.array([shares[word] for word in words], dtype=np.float64)


def zipf(words: Iterable[str]) -> Floats:
    """The Zipf scale: log10 of uses per billion words."""
    return np.log10(word_frequency(words)) + 9
