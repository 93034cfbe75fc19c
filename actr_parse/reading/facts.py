"""What rules and formulas can know about each word and its parse."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from actr_parse.data.text import KEYS, Text
from actr_parse.language.frequency import word_frequency
from actr_parse.language.tokens import word_length
from actr_parse.memory.activation import DECAY, base_level
from actr_parse.parsing.result import Parse
from actr_parse.reading.model.decay import STEP_FACTS
from actr_parse.reading.model.definition import ReadingModel

PRACTISED_WORDS = 1000
LINKS = ("filler", "last_use", "second_last_use")
CHUNK_SLOTS = ("id", "kind", "nth", "next", "more")  # describe the request, not the word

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
_CLAUSE_OPENERS = frozenset(
    "that because while although though if unless whether whereas".split()  # noqa: SIM905
)
_MARKS = {",": "comma", ";": "colon", ":": "colon", "—": "dash", "–": "dash", "-": "dash"}
_MARKS |= dict.fromkeys(".?!…", "stop")
_EDGES = re.compile(r"^[\W_]+|[\W_]+$")
_CLOSERS = "\"'”’»)]}"
# A user's own `surprisal` column keeps its name. A shift-reduce memory gives none of these.
_LEFT_CORNER = {
    "surprisal": "memory_surprisal",
    "syntactic_surprisal": "syntactic_surprisal",
    "entropy": "entropy",
    "reanalysis_probability": "reanalysis_probability",
    "steps_rebuilt": "steps_rebuilt",
    "failure_probability": "failure_probability",
}
LEFT_CORNER_FACTS = frozenset(_LEFT_CORNER.values())


@dataclass(frozen=True)
class Facts:
    """The tables `word`, `gap` and `rebuilt`, each in the order of its `row` column.

    A gap or a rebuilt step also has the facts of its word. `own` names the user's columns.
    Base levels are those at `decay`; `step_frequency` is that of a typical step's chunks.
    """

    tables: dict[str, pd.DataFrame]
    own: tuple[str, ...]
    decay: float
    step_frequency: float
    _arrays: dict[tuple[str, str], NDArray[Any]] = field(default_factory=dict, repr=False)

    @property
    def words(self) -> pd.DataFrame:
        return self.tables["word"]

    def names(self, source: str) -> set[str]:
        return {*self.tables[source].columns, *self.words.columns} - {"row"}

    def column(self, source: str, name: str) -> NDArray[Any]:
        if (source, name) not in self._arrays:
            table = self.tables[source]
            owner, rows = (table, slice(None)) if name in table else (self.words, table["row"])
            self._arrays[source, name] = owner[name].to_numpy()[rows]
        return self._arrays[source, name]

    def starts(self, source: str) -> NDArray[np.intp]:
        """Where each word's entries start in a table, and lastly where they all end."""
        if (source, "") not in self._arrays:
            every_row = np.arange(len(self.words) + 1)
            self._arrays[source, ""] = np.searchsorted(self.column(source, "row"), every_row)
        return self._arrays[source, ""]

    def entry(self, source: str, row: int, nth: int) -> tuple[int, bool] | None:
        """The place of a word's nth entry, and whether more follow."""
        start, end = self.starts(source)[row : row + 2].tolist()
        return (start + nth - 1, start + nth < end) if 1 <= nth <= end - start else None

    def items(self) -> list[range]:
        """The rows of each item."""
        item = self.column("word", "item")
        edges = [0, *(np.flatnonzero(item[1:] != item[:-1]) + 1).tolist(), len(item)]
        return list(map(range, edges, edges[1:]))

    def describe(self, row: int) -> str:
        item, zone, word = self.words.loc[row, KEYS]
        return f"'{word}' (item {item}, word {zone})"


def slot_value(value: Any) -> str:
    """A fact as rules see it. `None` is pyactr's empty slot."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value) or value == "":
        return "None"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def gather_facts(text: Text, parse: Parse, model: ReadingModel, step_frequency: float) -> Facts:
    decay = model.values().get("decay", DECAY)
    words = text.words[KEYS].reset_index(drop=True)
    words["row"] = words.index
    parsed = parse.words.reset_index(drop=True).rename(columns=_LEFT_CORNER)
    words = pd.concat([words, parsed], axis=1)
    words["gaps"] = np.bincount(parse.gaps["row"].astype(int), minlength=len(words))
    words["gap"] = words["gaps"] > 0
    words["reanalysis"] = words["row"].isin(parse.rebuilt["row"])
    _add_spelling(words)
    words["base_level"] = base_level(words["frequency"].to_numpy(), decay)
    _add_position(words, text, model.file.practice)
    own = {}
    for column in text.words.columns.drop(KEYS):
        name = re.sub(r"\W+", "_", str(column).lower(), flags=re.ASCII).strip("_") or "column"
        while name in words or name in own or name in (*CHUNK_SLOTS, *LINKS):
            name = f"my_{name}"
        own[name] = text.words[column].to_numpy()
    entries = {
        source: table.astype({"row": int}).sort_values("row", kind="stable", ignore_index=True)
        for source, table in (("gap", parse.gaps), ("rebuilt", parse.rebuilt))
    }
    moved = base_level(step_frequency, decay) - base_level(step_frequency)
    for table in (words, entries["rebuilt"]):
        table[table.columns.intersection(STEP_FACTS)] += moved
    return Facts({"word": words.assign(**own), **entries}, tuple(own), decay, step_frequency)


def _add_spelling(words: pd.DataFrame) -> None:
    shown = words["word"].tolist()
    words["form"] = [_EDGES.sub("", word).lower().replace("’", "'") or word for word in shown]
    words["length"] = [word_length(word) for word in shown]
    words["punctuation"] = [_MARKS.get(word.rstrip(_CLOSERS)[-1:], "none") for word in shown]
    words["punctuated"] = words["punctuation"] != "none"
    words["frequency"] = word_frequency(shown)
    words["category"] = words["tag"].map(_CATEGORY).fillna("other")
    words["nominal"] = words["category"].isin(["noun", "pronoun"])
    words["finite"] = words["tag"].isin(_FINITE)
    words["number"] = words["form"].map(_AGREEING).fillna(words["tag"].map(_NUMBER))
    uses = words.groupby(["item", "form"], sort=False)["row"]
    words["earlier_uses"] = uses.cumcount()
    words["last_use"] = uses.shift(1, fill_value=-1)
    words["second_last_use"] = uses.shift(2, fill_value=-1)


def _add_position(words: pd.DataFrame, text: Text, practice: float | None) -> None:
    words["sentence"] = np.searchsorted([s.rows[0] for s in text.sentences], words["row"], "right")
    sentences = words.groupby("sentence")
    words["position"] = sentences.cumcount() + 1
    words["sentence_start"] = words["position"] == 1
    words["sentence_end"] = sentences.cumcount(ascending=False) == 0
    # The nearest earlier word that either opens a clause or takes an object decides the role.
    opens = words["form"].isin(_CLAUSE_OPENERS) | words["punctuated"] | (words["category"] == "wh")
    governs = words["category"].isin(["verb", "preposition"])
    roles = pd.Series(np.where(opens, "subject", "object")).where(opens | governs)
    words["role"] = roles.shift().mask(words["sentence_start"], "subject").ffill()
    if practice is None and not text.continuous:
        words["practice"] = float(PRACTISED_WORDS)
    else:
        words["practice"] = words.groupby("item", sort=False).cumcount() + (practice or 0.0)
