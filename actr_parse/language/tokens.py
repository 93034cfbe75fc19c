"""Displayed words against Penn Treebank tokens, and where sentences end."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from actr_parse.language.words import OPENERS, TITLES, is_abbreviation

_PLAIN = str.maketrans(
    {"’": "'", "ʼ": "'", "‘": "`", "“": "``", "„": "``", "«": "``", "”": "''", "»": "''"}
    | {"…": "...", "—": "--", "―": "--", "–": "-", "‐": "-", "‑": "-"}
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff")
)
_BRACKETS = {"(": "-LRB-", ")": "-RRB-", "[": "-LRB-", "]": "-RRB-", "{": "-LCB-", "}": "-RCB-"}
_MARK = re.compile(
    r"""(\.{3,} | -{2,} | ``? | '' | ["()\[\]{};?!%$£€¥#] | (?<!\d)[,:] | [,:](?!\d))""", re.VERBOSE
)
_CLITIC = re.compile(r"(?<=[^'])(?:n't|'s|'re|'ve|'ll|'d|'m)$", re.IGNORECASE)
_ELIDED = re.compile(r"'(?:s|re|ve|ll|d|m|em|til|tis|twas|cause|n'?|\d\ds?)\.?$", re.IGNORECASE)
_FUSED = {"cannot": 3, "gonna": 3, "gotta": 3, "wanna": 3}
_CLOSERS = frozenset({"''", "'", "-RRB-", "-RCB-"})


def word_length(word: str) -> int:
    """In characters. An accent that is stored apart from its letter does not count."""
    return len(unicodedata.normalize("NFC", word))


def has_letters(token: str) -> bool:
    """Letters or digits, that is: false for every kind of punctuation."""
    return token not in _BRACKETS.values() and any(map(str.isalnum, token))


@lru_cache(maxsize=200_000)
def tokenise(word: str) -> tuple[str, ...]:
    """The tokens of one displayed word, at least one. They depend on no other word.

    >>> tokenise('"Don’t,"')
    ('``', 'Do', "n't", ',', "''")
    """
    if word.isascii() and word.isalpha() and word.lower() not in _FUSED:
        return (word,)
    plain = unicodedata.normalize("NFC", word).translate(_PLAIN)
    if plain == "-":
        return ("--",)
    tokens: list[str] = []
    parts = _MARK.split(plain)
    for place, part in enumerate(parts):
        opening = not tokens or tokens[-1] in ("``", "-LRB-", "--")
        if place % 2 == 0:
            tokens += _split_stem(part, opening)
        elif part == '"':
            tokens.append("``" if opening and any(parts[place + 1 :]) else "''")
        else:
            tokens.append(
                {".": "...", "-": "--", "`": "``"}.get(part[0], _BRACKETS.get(part, part))
            )
    return tuple(tokens) or (word,)


def _split_stem(stem: str, opening: bool) -> list[str]:
    """Take single quotes, a full stop and clitics off what lies between other marks."""
    before: list[str] = []
    after: list[str] = []
    if opening and stem.startswith("'") and stem.strip("'.") and not _ELIDED.match(stem):
        before, stem = ["``"], stem[1:]
    while stem:
        if stem.endswith("'"):
            # After an s it may be a possessive, which the parser's lexicon decides.
            last, size = "'" if stem[-2:-1] in ("s", "S") and not before else "''", 1
        elif stem.endswith(".") and not is_abbreviation(stem):
            last, size = ".", 1
        elif clitic := _CLITIC.search(stem):
            last, size = clitic[0], len(clitic[0])
        else:
            cut = _FUSED.get(stem.lower())
            before += [stem[:cut], stem[cut:]] if cut else [stem]
            break
        after.append(last)
        stem = stem[:-size]
    return before + after[::-1]


def _first_letter(word: str) -> str:
    return next(filter(str.isalnum, word), "")


def _ends_sentence(first: str, word: str, following: str) -> bool:
    tokens = tokenise(word)
    last = next((token for token in reversed(tokens) if token not in _CLOSERS), "")
    if last not in (".", "?", "!", "...") and not is_abbreviation(last):
        return False
    if all(token in _CLOSERS or token in (".", "?", "!") for token in tokenise(following)):
        return False
    if is_abbreviation(last):
        return last[:-1] not in TITLES and len(last) > 2 and tokenise(following)[0] in OPENERS
    if _first_letter(following).islower():
        # Only a text typed all in lower case starts its sentences so.
        return _first_letter(first).islower() and last != "..." and tokens[-1] == last
    return True


def sentence_ends(words: Sequence[str]) -> list[int]:
    """For the words of one item, the position after each sentence's last word."""
    ends = [0]
    for place, word in enumerate(words[:-1], 1):
        if not word[-1].isalnum() and _ends_sentence(words[ends[-1]], word, words[place]):
            ends.append(place)
    return [*ends[1:], len(words)]


_SHOWN = {"``": '"', "''": '"', "`": "'"} | {
    "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]",
}  # fmt: skip
_JOINS_NEXT = frozenset({"``", "`", "-LRB-", "-LCB-", "-LSB-", "$", "£", "€", "#", "US$"})
_JOINS_PREVIOUS = _CLOSERS | {",", ".", ";", ":", "?", "!", "%", "...", "-RSB-"}


def detokenise(tokens: Sequence[str]) -> tuple[list[str], list[int]]:
    """The words that a reader would see, and for each token the number of its word."""
    words: list[str] = []
    places: list[int] = []
    for previous, token in zip(("", *tokens), tokens, strict=False):
        shown = _SHOWN.get(token, token).replace("\\/", "/").replace("\\*", "*")
        joined = (
            previous in _JOINS_NEXT
            or token in _JOINS_PREVIOUS
            or _CLITIC.match("x" + token, 1)
            or (previous + token).lower() in ("gonna", "gotta", "wanna")
        )
        if words and joined:
            words[-1] += shown
        else:
            words.append(shown)
        places.append(len(words) - 1)
    return words, places
