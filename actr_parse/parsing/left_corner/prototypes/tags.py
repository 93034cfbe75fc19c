"""Which tags a word may have, and how probable the word is under each."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.memory.matching import Prototypes, boltzmann_shares
from actr_parse.parsing.left_corner import lexicon
from actr_parse.parsing.left_corner.prototypes.vocabulary import Vocabulary

# The lexicon's cues. The last is the word itself, matched by its vector.
CUES = (*lexicon.LEXICAL_CUES[1:], lexicon.LEXICAL_CUES[0])
# What the lexicon's chunks count for, beside the word's own uses: in settling its word class, and
# its tag within that. A verb that was met in the past tense may well be a participle too.
CLASS_USES, TAG_USES = 0.25, 4.0


class WordTags(NamedTuple):
    """How often the treebank has each word with each tag, in the order of the words' symbols."""

    words: Ints
    tags: Ints
    counts: Ints

    def of(self, symbol: int, tags: int) -> Floats:
        own = slice(*self.words.searchsorted((symbol, symbol + 1)))
        return np.bincount(self.tags[own], self.counts[own], tags).astype(float)


def spelling_values(words: Iterable[str]) -> set[str]:
    """The values that these words give to the cues which take labels."""
    return {value for word in words for value in lexicon.lexical_cues(word)[1:]}


def lexical_query(word: str, vocabulary: Vocabulary, labels: int) -> list[int]:
    """The values of `CUES`. Only the first `labels` symbols have a label's vector."""
    found = map(vocabulary.symbols.find, lexicon.lexical_cues(word)[1:])
    return [*(value if value < labels else -1 for value in found), vocabulary.symbol(word)]


def recalled_tags(chunks: Prototypes, queries: Sequence[Sequence[int]], tags: int) -> Floats:
    shares = np.empty((len(queries), tags))
    boltzmann_shares(chunks, np.array(queries, np.int32), shares)
    return shares + 1e-12


def tag_shares(word: str, recalled: Floats, uses: Floats, tags: tuple[str, ...]) -> Floats:
    """P(tag | word): its own uses, and what lexicon and dictionary expect of such a word."""
    expected = lexicon.with_dictionary(word, uses.sum(), recalled, tags)
    own, recalled = (part @ _same_class(tags) for part in (uses, expected))
    of_class = (own + CLASS_USES * recalled) / (uses.sum() + CLASS_USES)
    return of_class * (uses + TAG_USES * expected / recalled) / (own + TAG_USES)


@lru_cache(maxsize=4)
def _same_class(tags: tuple[str, ...]) -> Floats:
    classes = np.array([tag[:2] for tag in tags])
    return (classes[:, None] == classes).astype(float)
