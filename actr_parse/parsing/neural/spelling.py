"""What can be told of a token from its spelling alone."""

import re
import zlib

CASES = ("lower", "capitalised", "upper", "mixed")
ENDINGS = ("ing", "ed", "ly", "ion", "er", "est", "ity", "al", "ic", "ous", "ss", "s", "y")
SPELLING_CLASSES = ("number", "symbol", "hyphenated", *ENDINGS, "other")
SUFFIX_BUCKETS = 2048

_DIGIT = re.compile("[0-9]")


def form(token: str) -> str:
    """The token as the vocabulary lists it: in lower case, with 0 for each digit."""
    return _DIGIT.sub("0", token.lower())


def case(token: str) -> int:
    if token == token.lower():
        return CASES.index("lower")
    if token == token.capitalize():
        return CASES.index("capitalised")
    return CASES.index("upper" if token == token.upper() else "mixed")


def spelling_class(word: str) -> int:
    """The class of a form."""
    if "0" in word and "-" not in word:
        name = "number"
    elif not any(character.isalnum() for character in word):
        name = "symbol"
    elif "-" in word:
        name = "hyphenated"
    else:
        name = next((ending for ending in ENDINGS if word.endswith(ending)), "other")
    return SPELLING_CLASSES.index(name)


def suffix_bucket(word: str) -> int:
    return zlib.crc32(word[-3:].encode(errors="replace")) % SUFFIX_BUCKETS
