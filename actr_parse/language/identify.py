"""Whether a text is in another language than English.

A word counts for a language by how much more common it is there than in English. A nonce word
is common nowhere, so it counts for none.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from actr_parse.language.words import listed

Weights = dict[str, float]

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
# Common in English and in no other language. Text with enough of them needs no word list.
_ENGLISH = listed(
    "the and that with this they their them she his him you your it were been has have would "
    "could should which who what when while from not but there did about because after to of"
)
_ENOUGH_ENGLISH = 1 / 6
_RAREST = 3.0  # on the Zipf scale, where wordfreq's small lists end
_COMMON = 4.0
_RARE_SHARE_OF_ENGLISH = 0.2  # with fewer uncommon words, no other list is loaded
_MOST_PER_WORD = 3.0  # so that one word never decides
_LEAST_PER_WORD = 0.5  # some nonce words are words somewhere
_NAME_WEIGHT = 0.4
_ODDS = 2.5  # evidence for the other language, per unit of evidence for English
_PHRASE, _CLAUSE = 3.5, 12.0  # the evidence that each gives
_SHARE_OF_PHRASES, _SHARE_OF_CLAUSES = 0.2, 0.005  # of items, that an English text may have
_FEWEST_OF_UNKNOWN_LANGUAGE = 20  # words
_STEP = "The parsers and word frequencies are for English only: leave out other languages."
# wordfreq's languages in the Latin alphabet.
_LANGUAGES = {
    "ca": "Catalan", "cs": "Czech", "da": "Danish", "de": "German", "es": "Spanish",
    "fi": "Finnish", "fil": "Filipino", "fr": "French", "hu": "Hungarian", "id": "Indonesian",
    "is": "Icelandic", "it": "Italian", "lt": "Lithuanian", "lv": "Latvian", "ms": "Malay",
    "nb": "Norwegian", "nl": "Dutch", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian",
    "sh": "Serbo-Croatian", "sk": "Slovak", "sl": "Slovene", "sv": "Swedish", "tr": "Turkish",
    "vi": "Vietnamese",
}  # fmt: skip


class Foreign(NamedTuple):
    """Which of the things given is not English, and a sentence that says why."""

    place: int
    cause: str


def _weights(words: Sequence[str]) -> Weights:
    """The words in lower case. Names belong to every language, and weigh less, as repeats do."""
    text = unicodedata.normalize("NFC", " ".join(words)).replace("’", "'")
    found = _WORD.findall(re.sub(r"\S*[\d@/]\S*", "", text))
    has_case = len(found) < 5 or any(map(str.islower, found))
    weights: Weights = defaultdict(float)
    for place, word in enumerate(found):
        is_name = has_case and place > 0 and word.istitle()
        # wordfreq lists French l'eau as two words, and English can't as one.
        head, _, tail = word.casefold().partition("'")
        for part in (head, tail) if len(head) < 3 < len(tail) + 1 else (head,):
            weights[part] += _NAME_WEIGHT if is_name else 1
    return {word: min(weight, 1 + weight / 4) for word, weight in weights.items()}


def _is_plainly_english(words: Sequence[str]) -> bool:
    found = [word for word in map(str.lower, words) if word in _ENGLISH]
    return len(found) >= _ENOUGH_ENGLISH * len(words) and len(set(found) - {"to", "of"}) > 0


def _zipfs(language: str, words: set[str]) -> Weights:
    """Those of the words that the language's small list has. The list itself is not kept."""
    import wordfreq

    bands = wordfreq.read_cBpack(wordfreq.available_languages("small")[language])
    return {
        word: 9 - at / 100 for at, band in enumerate(bands) for word in words.intersection(band)
    }


def _other_script(words: Sequence[str]) -> tuple[float, str] | None:
    """If most letters are not Latin, each counts against English."""
    letters = list(filter(str.isalpha, unicodedata.normalize("NFKC", "".join(words))))
    scripts = Counter(unicodedata.name(c, "unknown").split()[0] for c in letters if not c.isascii())
    del scripts["LATIN"]
    if 2 * scripts.total() <= len(letters):
        return None
    script = scripts.most_common(1)[0][0]
    name = "Chinese or Japanese" if script == "CJK" else script.capitalize()
    return 1.5 * scripts.total(), f"is not English: it is in {name} script"


def _evidence(weights: Weights, other: Weights, english: Weights) -> float:
    """For the other language; 0 if English has a fair share of it, or few words give any."""
    ours = theirs = 0.0
    for word, weight in weights.items():
        lead = other.get(word, _RAREST) - english.get(word, _RAREST)
        if word not in other and english.get(word, 0) >= _COMMON:
            lead = -_MOST_PER_WORD  # other languages' lists hold the English that they borrow
        lead = max(-_MOST_PER_WORD, min(lead, _MOST_PER_WORD)) * weight
        theirs, ours = theirs + max(lead, 0), ours + max(-lead, 0)
    is_clear = theirs > max(_ODDS * ours, _LEAST_PER_WORD * sum(weights.values()))
    return theirs - ours if is_clear else 0.0


def _rare_share(weights: Weights, english: Weights) -> float:
    rare = sum(weight for word, weight in weights.items() if english.get(word, 0) < _COMMON)
    return rare / max(sum(weights.values()), 1)


def _verdicts(passages: list[Sequence[str]], is_prose: bool) -> Iterator[tuple[float, str]]:
    """For each passage, the evidence that it is not English, and what it is instead."""
    weighed = [_weights(words) for words in passages]
    vocabulary = {word for weights in weighed for word in weights}
    zipfs = cache(lambda language: _zipfs(language, vocabulary))
    for words, weights in zip(passages, weighed, strict=True):
        if other_script := _other_script(words):
            yield other_script
        elif (rare := _rare_share(weights, zipfs("en"))) < _RARE_SHARE_OF_ENGLISH:
            yield 0, ""
        else:
            evidence, name = max(
                (_evidence(weights, zipfs(code), zipfs("en")), name)
                for code, name in _LANGUAGES.items()
            )
            is_long = is_prose and len(weights) >= _FEWEST_OF_UNKNOWN_LANGUAGE
            if evidence < _PHRASE and is_long and rare > 0.7 and _ENGLISH.isdisjoint(weights):
                yield _CLAUSE, "has hardly a word of English"
            else:
                yield evidence, f"is not English, and looks like {name}"


def first_foreign(items: Sequence[Sequence[str]]) -> Foreign | None:
    """The first of these items of displayed words that is not English, or None.

    Among English items a borrowed phrase passes, and so does a rare quotation in a long text.
    """
    doubted = [place for place, item in enumerate(items) if not _is_plainly_english(item)]
    passages = [items[place] for place in doubted]
    # Items of a word or two show their language only together.
    as_whole = len(items) > 1 and 2 * len(doubted) > len(items)
    whole = [[word for item in items for word in item]] if as_whole else []
    verdicts = _verdicts([*whole, *passages], is_prose=any(len(item) > 2 for item in items))
    if as_whole and (verdict := next(verdicts))[0] >= _PHRASE:
        return Foreign(doubted[0], f"this text {verdict[1]}. {_STEP}")
    found = list(zip(doubted, verdicts, strict=True))
    phrases = [(place, what) for place, (evidence, what) in found if evidence >= _PHRASE]
    clauses = [(place, what) for place, (evidence, what) in found if evidence >= _CLAUSE]
    are_many = len(phrases) >= max(min(len(items), 2), _SHARE_OF_PHRASES * len(items))
    if phrases and (are_many or len(clauses) > _SHARE_OF_CLAUSES * len(items)):
        place, what = (clauses or phrases)[0]
        return Foreign(place, f"this text {what}. {_STEP}")
    return None
