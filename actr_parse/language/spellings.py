"""How a word is usually capitalised in the middle of a sentence."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

from actr_parse.files import read_text
from actr_parse.language.words import listed

EXCEPTIONS = Path(__file__).with_name("usual_spellings.txt")
_RAREST_NAME = 2e-7  # of running text; nonce words and misspellings are rarer

# The fewer its letters, the commoner a word must be to outweigh the acronyms that share them.
_EVERYDAY_BY_LENGTH, _EVERYDAY = {1: 1.0, 2: 1e-3, 3: 1e-5}, 3e-6
# Treebanks split these in two, so they cannot be counted there.
_FUSED = listed(
    "cannot gonna gotta wanna dont doesnt didnt isnt wasnt arent couldnt wouldnt thats youre"
)


def is_in_dictionary(lower: str) -> bool:
    from lemminflect import getAllLemmas

    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", lower))
    return lower in _FUSED or bool(getAllLemmas(unaccented))


def is_inflected_verb(lower: str) -> bool:
    from lemminflect import getAllLemmas

    return any(lemma != lower for lemma in getAllLemmas(lower).get("VERB", ()))


def by_dictionary(lower: str) -> str | None:
    """A dictionary word has no capital, and any other word that is in common use is a name."""
    import wordfreq

    if is_in_dictionary(lower):
        return lower
    if wordfreq.word_frequency(lower, "en") < _RAREST_NAME:
        return None
    return lower if len(lower) > 4 and lower.endswith(("ed", "ing")) else lower.capitalize()


@cache
def _exceptions() -> dict[str, str]:
    """Where the open treebanks differ from `by_dictionary`: "Tom", "NATO", "the"."""
    return {word.lower(): word for word in read_text(EXCEPTIONS).split()}


def _has_common_plural(lower: str) -> bool:
    """True of "café" and "calorie", which the dictionary lacks. "Johns" is too rare to count."""
    from wordfreq import word_frequency

    is_listed = _exceptions().get(lower + "s", "").islower()
    return is_listed and word_frequency(lower, "en") < 10 * word_frequency(lower + "s", "en")


@lru_cache(maxsize=2**17)
def usual_spelling(lower: str) -> str | None:
    """The word with its usual capitals, or None if it is unknown."""
    if len(lower) == 1:
        return {"a": "a", "i": "I"}.get(lower)
    if lower not in _exceptions() and _has_common_plural(lower):
        return lower
    return _exceptions().get(lower) or by_dictionary(lower)


def is_everyday_word(lower: str) -> bool:
    """Whether it is a well-known word or name that is not usually in capitals."""
    import wordfreq

    usual = usual_spelling(lower)
    if usual is None or usual.isupper():
        return False
    is_common = wordfreq.word_frequency(lower, "en") >= _EVERYDAY_BY_LENGTH.get(
        len(lower), _EVERYDAY
    )
    return is_common or (len(lower) > 3 and is_in_dictionary(lower))
