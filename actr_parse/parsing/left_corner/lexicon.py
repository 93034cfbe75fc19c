"""What a reader knows of words beyond a few thousand trees.

The probability of a word given its tag is, by Bayes' rule, its frequency in English (wordfreq)
times the share of that tag in a retrieval cued by the word, its ending and its dictionary entry
(lemminflect). So a word that the treebank lacks still gets likely tags and a sensible surprisal.
"""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from actr_parse.arrays import Floats
from actr_parse.language.frequency import UNKNOWN_FREQUENCY

LEXICAL_CUES = (
    "spelling", "dictionary", "as_verb", "as_noun", "as_modifier", "ending", "last_letter",
    "characters", "commonness",
)  # fmt: skip
CAPITAL_CUES = ("capital_tag", "opening", "capital_word")
# Whatever the treebank says, a word's dictionary tags divide these shares; less as its uses grow.
_CONTENT_SHARE, _FUNCTION_SHARE, _DOUBTED_USES = 0.12, 0.5, 25
_UNLISTED = 0.02
# The dictionary has content words only, and newspapers leave many of these out.
_FUNCTION_WORDS = {
    "IN": "aboard about above across after against along alongside amid among amongst around as "
    "at atop before behind below beneath beside besides between beyond by despite down during "
    "except for from in inside into like near of off on onto opposite out outside over past per "
    "round since than through throughout till toward towards under underneath unlike until up "
    "upon via with within without",
    "IN-CLAUSE": "after although as because before except for if lest like once since so than "
    "that though till unless until whereas whether while whilst with",
    "RP": "about along apart around aside away back down in off on out over through up",
    "PRP": "i me myself mine you yourself yourselves yours he him himself she her herself hers "
    "it itself we us ourselves ours they them themselves theirs oneself",
    "MD": "can could may might must ought shall should will would",
    "WP": "who whom what whoever whatever",
    "WRB": "how when whenever where whereby wherein wherever why",
    "UH": "ah aha alas goodbye hello hey hi hmm huh no oh ok okay ouch please uh um wow yeah yes",
}
OPENINGS = ("", "first", "quoted")
CASES = ("lower", "capital", "upper")
OPENERS = {"``", "`", "-LRB-", "-LSB-", ":"}  # a capital may follow these as it opens a sentence


@lru_cache(maxsize=1)
def english() -> Mapping[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict("en")


def frequency(word: str, treebank: Mapping[str, float]) -> float:
    """Uses per word read. wordfreq lists no punctuation or clitics, so the treebank gives those."""
    if word.isalpha():
        return english().get(word, UNKNOWN_FREQUENCY)
    if word.isdigit():
        import wordfreq

        return wordfreq.word_frequency(word, "en", minimum=UNKNOWN_FREQUENCY)
    if any(map(str.isdigit, word)) or ("-" in word[1:-1] and word[0].isalpha()):
        return max(treebank.get(word, 0.0) / 100, UNKNOWN_FREQUENCY)
    return treebank.get(word, UNKNOWN_FREQUENCY)


def capitals(token: str) -> str:
    if not any(map(str.isupper, token)):
        return "lower"
    return "upper" if token.isupper() and len(token) > 1 else "capital"


def opens(tokens: tuple[str, ...], place: int) -> str:
    return "first" if place == 0 else "quoted" if tokens[place - 1] in OPENERS else ""


@lru_cache(maxsize=2**17)
def lexical_cues(word: str) -> tuple[str, ...]:
    """The values of `LEXICAL_CUES` for a word in lower case."""
    last = word.rpartition("-")[2] or word
    characters = "".join(
        mark
        for mark, present in (
            ("a", any(map(str.isalpha, word))),
            ("9", any(map(str.isdigit, word))),
            ("-", "-" in word),
            (".", "." in word),
        )
        if present
    )
    tags = _dictionary_tags(last)
    entry = "hyphenated " * (last != word) + " ".join(tags)
    roles = [" ".join(tag for tag in tags if tag[0] in kind) for kind in ("V", "N", "JRA")]
    commonness = str(round(math.log10(english().get(word, UNKNOWN_FREQUENCY)) + 9))
    return word, entry, *roles, word[-2:], word[-1:], characters, commonness


def with_dictionary(word: str, uses: float, shares: Floats, tags: tuple[str, ...]) -> Floats:
    """P(tag | word): the retrieved shares, put right where the dictionary knows better.

    A small treebank may know "bit" only as a noun, and takes "sank" for a participle.
    """
    listed, ruled_out = _entry(lexical_cues(word)[1], tags)
    shares = shares * np.where(ruled_out, _UNLISTED, 1.0)
    shares = shares / shares.sum() + listed * min(1.0, _DOUBTED_USES / max(uses, 1))
    return shares / shares.sum()


@lru_cache(maxsize=4096)
def _entry(entry: str, tags: tuple[str, ...]) -> tuple[Floats, np.ndarray]:
    """What the entry adds to each tag's share, and the verb forms or prepositions it rules out."""
    names = [] if entry.startswith("hyphenated") else entry.split()
    listed = np.array([tag.removesuffix("-PASSIVE") in names for tag in tags])
    ruled_out = np.zeros(len(tags), bool)
    for family in ("VB", "IN"):
        members = np.array([tag.startswith(family) for tag in tags])
        ruled_out |= members & ~listed & (listed & members).any()
    closed = np.array([tag in _FUNCTION_WORDS for tag in tags])
    content, function = listed & ~closed, listed & closed
    added = _CONTENT_SHARE * content / max(content.sum(), 1)
    added += _FUNCTION_SHARE * function / max(function.sum(), 1)
    return added, ruled_out


def _dictionary_tags(word: str) -> list[str]:
    from lemminflect import getAllInflections, getAllLemmas

    tags = {tag for tag, words in _FUNCTION_WORDS.items() if f" {word} " in f" {words} "}
    for kind, lemmas in getAllLemmas(word).items():
        for lemma in () if kind == "NOUN" and "PRP" in tags else lemmas:
            forms = getAllInflections(lemma, kind)
            if kind == "VERB":  # a participle is listed only where it differs from the past
                forms.setdefault("VBN", forms.get("VBD", ()))
            tags |= {tag for tag, spellings in forms.items() if word in spellings} or {kind}
    return sorted(tags)
