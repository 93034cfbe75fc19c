"""How common words are, from the wordfreq package."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

UNKNOWN_FREQUENCY = 1e-8  # the rarest that wordfreq lists


def word_frequency(words: Iterable[str]) -> NDArray[np.float64]:
    """Each word's share of running English text. Case and attached punctuation do not count.

    A word that is not listed, or is punctuation alone, gets `UNKNOWN_FREQUENCY`.
    """
    import wordfreq

    words = list(words)
    shares = {
        word: wordfreq.word_frequency(word.replace("’", "'"), "en", minimum=UNKNOWN_FREQUENCY)
        for word in set(words)
    }
    return np.array([shares[word] for word in words], dtype=np.float64)


def zipf(words: Iterable[str]) -> NDArray[np.float64]:
    """The Zipf scale: log10 of uses per billion words."""
    return np.log10(word_frequency(words)) + 9
