"""The one table of word features, from which reading models and regressions both take theirs."""

import re
from collections.abc import Callable, Iterable, Sequence
from string import punctuation

import numpy as np
import pandas as pd

from actr_parse.language.frequency import word_frequency, zipf
from actr_parse.language.tokens import word_length

_CATEGORIES = {
    "noun": "NN NNS NNP NNPS",
    "pronoun": "PRP EX",
    "verb": "VB VBD VBG VBN VBP VBZ MD",
    "adjective": "JJ JJR JJS",
    "adverb": "RB RBR RBS RP",
    "preposition": "IN TO",
    "determiner": "DT PDT PRP$ CD",
    "conjunction": "CC",
    "wh": "WDT WP WP$ WRB",
}
_CATEGORY = {tag: category for category, tags in _CATEGORIES.items() for tag in tags.split()}
_FINITE = ("VBD", "VBP", "VBZ", "MD")
_NUMBER = dict.fromkeys(("NN", "NNP", "VBZ"), "singular") | dict.fromkeys(("NNS", "NNPS"), "plural")
_AGREEING = dict.fromkeys(["was", "he", "she", "it"], "singular")
_AGREEING |= dict.fromkeys(["were", "are", "we", "they"], "plural")
_REFLEXIVES = dict.fromkeys(["myself", "yourself", "himself", "herself", "itself"], "singular")
_REFLEXIVES |= dict.fromkeys(["ourselves", "yourselves", "themselves"], "plural")
_PAUSES = {",": "comma", ";": "colon", ":": "colon", "—": "dash", "–": "dash", "-": "dash"}
_PAUSES |= dict.fromkeys(".?!…", "stop")
_MARKS = frozenset(punctuation + "“”‘’…—–")
_CLOSERS = "\"'”’»)]}"
_EDGES = re.compile(r"^[\W_]+|[\W_]+$")


class WordFeatures(dict[str, pd.Series]):
    """A column for each name in `FEATURES`, computed when it is first asked for.

    `words` is indexed from 0, and has `word`, and `tag` if a feature of word class is wanted.
    `sentences` gives the rows of each sentence.

    >>> features = WordFeatures(pd.DataFrame({"word": ["He", "(left)", "early."]}), [range(3)])
    >>> features["punctuated"].tolist(), features["ends_in_mark"].tolist()
    ([False, False, True], [False, True, True])
    """

    def __init__(self, words: pd.DataFrame, sentences: Iterable[Sequence[int]]) -> None:
        super().__init__(words.filter(["word", "tag"]).items())
        first_rows = [rows[0] for rows in sentences]
        self["sentence"] = pd.Series(np.searchsorted(first_rows, words.index, "right"))

    def __missing__(self, name: str) -> pd.Series:
        self[name] = pd.Series(FEATURES[name](self))
        return self[name]


def _form(word: str) -> str:
    """In lower case, without outer punctuation."""
    return _EDGES.sub("", word).lower().replace("’", "'") or word


def _pause(word: str) -> str:
    """The kind of mark that closes a clause or a phrase here, inside any quotes and brackets."""
    return _PAUSES.get(word.rstrip(_CLOSERS)[-1:], "none")


def number(forms: pd.Series, tags: pd.Series) -> pd.Series:
    """Singular or plural, where a noun, pronoun or verb shows it."""
    return forms.map(_AGREEING).fillna(tags.map(_NUMBER))


def _agreement(words: WordFeatures) -> pd.Series:
    """The number that a finite verb asks of its subject, or a reflexive of its antecedent."""
    own = words["number"].mask((words["tag"] == "VBP") & (words["form"] != "am"), "plural")
    return own.where(words["finite"], words["form"].map(_REFLEXIVES))


FEATURES: dict[str, Callable[[WordFeatures], pd.Series | np.ndarray]] = {
    "form": lambda w: w["word"].map(_form),
    "length": lambda w: w["word"].map(word_length),
    "hyphens": lambda w: w["form"].str.count(r"\w-+(?=\w)"),
    "relative_frequency": lambda w: word_frequency(w["word"]),
    "zipf_frequency": lambda w: zipf(w["word"]),
    "rarity": lambda w: np.exp(-0.4 * w["zipf_frequency"]),
    "punctuation": lambda w: w["word"].map(_pause),
    "punctuated": lambda w: w["punctuation"] != "none",
    # Unlike `punctuated`, this counts a closing quote, a bracket or a sign such as %.
    "ends_in_mark": lambda w: w["word"].str[-1].isin(_MARKS),
    "position": lambda w: w["sentence"].groupby(w["sentence"]).cumcount() + 1,
    "sentence_start": lambda w: ~w["sentence"].duplicated("first"),
    "sentence_end": lambda w: ~w["sentence"].duplicated("last"),
    "category": lambda w: w["tag"].map(_CATEGORY).fillna("other"),
    "nominal": lambda w: w["category"].isin(["noun", "pronoun"]),
    "finite": lambda w: w["tag"].isin(_FINITE),
    "reflexive": lambda w: w["form"].isin(_REFLEXIVES),
    "agreement": _agreement,
    "number": lambda w: number(w["form"], w["tag"]),
}
