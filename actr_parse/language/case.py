"""Text in capitals, in title case or in lower case, put into ordinary case.

Parsers take a capital for the sign of a name, so they must see only the capitals that are one.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from actr_parse.language.spellings import (
    is_everyday_word,
    is_in_dictionary,
    is_inflected_verb,
    usual_spelling,
)
from actr_parse.language.words import ABBREVIATIONS, OPENERS, TITLES, is_abbreviation, listed
from actr_parse.trees.node import EMPTY, Node, from_rows, to_rows

_LETTERS = r"[^\W\d_][\u0300-\u036f]*"
_PART = re.compile(rf"(?:{_LETTERS})+(?:['’ʼ.](?:{_LETTERS})+)*\.?")  # "didn't", "U.S.", "end."
_CLITICS = re.compile(r"(?:n['’ʼ]t|['’ʼ](?:s|re|ve|ll|d|m))*\.?$")
_STOP = re.compile(r"""[.?!…]["'”’»)\]]*$""")
_BRACKET = re.compile("-[LR][RCS]B-")
_LIKE_AN_ACRONYM = re.compile(r"[&\d]|^\(.*\)")
_OPENING_QUOTES = ('"', "'", "“", "‘", "`", "«")
_LOWER_IN_TITLES = listed("a an the and but or nor as at by for from in into of on to with")
_DETERMINERS = listed("a an the my your his our their every each")
_ACRONYMS_OR_WORDS = listed("ACT ADD AIDS AM COO ID IT LED PIN RAM SAT US WHO")
_SURE_OPENERS = OPENERS - listed("After And But In That When")
_REPORTING = listed(
    "said says asked asks cried shouted yelled replied whispered called exclaimed screamed "
    "answered wondered demanded"
)
# "Fig." and "Jan." end sentences as "fig" and "Jan", and are not taken for abbreviations.
_ABBREVIATED = {name.lower() + ".": name + "." for name in ABBREVIATIONS - {"Fig", "Rep", "al"}}
_AFTER_DIGITS = listed("s st nd rd th am pm")
_STEMS_BEFORE_NT = listed("ai ca sha wo")


def _usual_part(part: str) -> str | None:
    lower = part.lower()
    if lower in _ABBREVIATED:
        return _ABBREVIATED[lower]
    stem = _CLITICS.sub("", lower)
    ending = lower[len(stem) :]
    if "." in stem:
        return lower if stem in ("a.m", "p.m") else stem.upper() + ending
    if stem in _STEMS_BEFORE_NT and ending.startswith("n"):
        return lower
    if re.match("o['’ʼ](?!clock)", stem):
        return stem.title() + ending
    usual = usual_spelling(stem) if stem else None
    return usual and usual + ending


def _usual(word: str) -> str:
    """A displayed word as it is written mid-sentence. Unknown words are taken for nonce words."""

    def respelt(match: re.Match[str]) -> str:
        part, before = match[0], word[: match.start()][-1:]
        if before.isdigit():
            return part.lower() if part.lower().rstrip(".") in _AFTER_DIGITS else part
        new = _usual_part(part) or (part if len(_bare(part)) == 1 else part.lower())
        return new if len(new) == len(part) else part

    return word if "&" in word else _PART.sub(respelt, word)


def _bare(word: str) -> str:
    match = _PART.search(word)
    return match[0].rstrip(".") if match else ""


def _is_common_word(word: str) -> bool:
    """Whether it is a known word that usually has no capital."""
    return (_usual_part(_bare(word)) or "").islower()


def _may_be_common_noun(word: str) -> bool:
    """True of "Baker" and of words too rare to be sure of, but not of "Netherlands"."""
    stem = _CLITICS.sub("", _bare(word).lower())
    return word[1:].islower() and (is_in_dictionary(stem) or not is_everyday_word(stem))


def _capitalised(word: str) -> str:
    first = next((place for place, letter in enumerate(word) if letter.isalnum()), 0)
    capital = word[first].upper()
    return word[:first] + capital + word[first + 1 :] if len(capital) == 1 else word


def _is_no_acronym(word: str) -> bool:
    """Whether a word in capitals among ordinary ones is more likely to be stressed or marked."""
    bare = _bare(word)
    if bare in _ACRONYMS_OR_WORDS or _LIKE_AN_ACRONYM.search(word):
        return False
    is_contraction = re.fullmatch(r"I['’ʼ]\w+|\w+N['’ʼ]T", bare)
    return bool(is_contraction) or is_everyday_word(_CLITICS.sub("", bare.lower()))


def _in_capitals(words: Sequence[str], lettered: list[int]) -> Iterator[tuple[int, str]]:
    """A stretch in capitals loses them. In one of a word or two, acronyms are likely, and stay."""
    for is_upper, group in groupby(lettered, lambda place: words[place].isupper()):
        run = list(group)
        if not is_upper or all(len(_bare(words[place])) == 1 for place in run):
            continue
        plain = [place for place in run if _is_no_acronym(words[place])]
        if len(plain) > 1 or len(run) == len(lettered) > 1:
            plain = run
        elif plain:
            plain += [place for place in run if place < plain[0] and _bare(words[place]) == "A"]
        yield from ((place, _usual(words[place])) for place in plain)


def _is_in_title_case(words: list[str]) -> bool:
    """With a capital on every word, or on all but articles and the like."""
    if any(word[0].islower() and _bare(word) not in _LOWER_IN_TITLES for word in words):
        return False
    common = [word for word in words[1:] if _is_titled(word) and _is_common_word(word)]
    # One such word is more often a name, as in "Thanks, Bill", unless it is an inflected verb.
    return len(common) > 1 or any(is_inflected_verb(_bare(word).lower()) for word in common)


def _is_titled(word: str) -> bool:
    """Unlike "NATO" and "McCoy"."""
    return word in (word.title(), word.capitalize()) or _bare(word) == _bare(word).capitalize()


def _in_title_case(words: Sequence[str], lettered: list[int]) -> Iterator[tuple[int, str]]:
    """The whole item may be, or any of its sentences."""
    stops = [count for count, place in enumerate(lettered[:-1], 1) if _may_end(words[place])]
    for start, stop in {(0, len(lettered)), *pairwise([0, *stops, len(lettered)])}:
        places = lettered[start:stop]
        if _is_in_title_case([words[place] for place in places]):
            yield from (
                (place, _usual(words[place])) for place in places if _is_titled(words[place])
            )


def _may_end(word: str) -> bool:
    return bool(_STOP.search(word)) and not is_abbreviation(word)


def _opens_sentence(words: Sequence[str], place: int) -> bool:
    """Judged without the help of its capital."""
    word, before = words[place], words[place - 1]
    if word.startswith(_OPENING_QUOTES) and before.endswith((",", ":")):
        return True
    if is_abbreviation(before.lstrip("\"'“‘([")):
        return (
            _bare(before) not in TITLES
            and _bare(word).capitalize() in _SURE_OPENERS
            and len(before) > 2
        )
    stop = _STOP.search(before)
    if not stop or before.endswith(("..", "…")):
        return False
    is_quoted_call = len(stop[0]) > 1 and stop[0][0] in "?!"
    return not (is_quoted_call and _REPORTING & {_bare(w) for w in words[place : place + 3]})


def ordinary_case(words: Sequence[str]) -> list[str]:
    """The displayed words of one item. Those of ordinary text come back unchanged.

    >>> " ".join(ordinary_case("I'M SURE MARY DIDN'T SEE NATO. SHE LEFT.".split()))
    "I'm sure Mary didn't see NATO. She left."
    """
    lettered = [place for place, word in enumerate(words) if _PART.search(word)]
    changed = dict(_in_title_case(words, lettered)) | dict(_in_capitals(words, lettered))
    if len(lettered) > 1 and _bare(words[0]).islower() and not words[0][0].isdigit():
        changed |= {place: _usual(words[place]) for place in lettered if words[place].islower()}
    result = [changed.get(place, word) for place, word in enumerate(words)]
    for place in sorted(changed):
        before, word = result[place - 1], result[place]
        if place and before.lower() in _DETERMINERS and _may_be_common_noun(word):
            result[place] = word.lower()
        is_named = before[:-1] in TITLES and before.istitle() and before.endswith(".")
        if place == 0 or is_named or _opens_sentence(result, place):
            result[place] = _capitalised(result[place])
    return result


def as_typed(tree: Node, words: Sequence[str]) -> Node:
    """A tree over the tokens of these displayed words, with the capitals that the words have."""
    typed = iter(unicodedata.normalize("NFC", "".join(words)))

    def retyped(letter: str) -> str:
        return next((own for own in typed if own.lower() == letter.lower()), letter)

    rows = []
    for label, size, word in to_rows(tree):
        if word and label != EMPTY and not _BRACKET.fullmatch(word):
            word = "".join(retyped(c) if c.lower() != c.upper() else c for c in word)
        rows.append((label, size, word))
    return from_rows(rows)
