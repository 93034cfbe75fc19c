"""What rules and formulas can know about each word and its parse."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from actr_parse.data.text import KEYS, Text
from actr_parse.language.features import WordFeatures
from actr_parse.memory.activation import DECAY, base_level
from actr_parse.memory.store import Memory
from actr_parse.parsing.process import with_relations
from actr_parse.parsing.result import Parse
from actr_parse.reading.dependencies import gap_facts, late_noun_facts, subject_facts
from actr_parse.reading.model.decay import STEP_FACTS, step_frequency
from actr_parse.reading.model.definition import ReadingModel

PRACTISED_WORDS = 1000
LINKS = ("filler", "subject_row", "last_use", "second_last_use")
CHUNK_SLOTS = ("id", "kind", "nth", "next", "more")  # describe the request, not the word

_FEATURES = (
    "form", "length", "punctuation", "punctuated", "category", "nominal", "finite", "number",
    "sentence", "position", "sentence_start", "sentence_end", "hyphens", "reflexive",
    "agreement",
)  # fmt: skip
# A user's own `surprisal` column keeps its name. A shift-reduce memory gives none of these.
_LEFT_CORNER = {
    "surprisal": "memory_surprisal",
    "syntactic_surprisal": "syntactic_surprisal",
    "entropy": "entropy",
    "reanalysis_probability": "reanalysis_probability",
    "steps_rebuilt": "steps_rebuilt",
    "repair_share": "repair_share",
    "failure_probability": "failure_probability",
}
LEFT_CORNER_FACTS = frozenset(_LEFT_CORNER.values())
_RELATIONS = r"\b(role|subject|has_subject|shows_number|agrees|number_rivals)"
# Rules may ask for the chunk of a step even if no memory holds any. It is then empty.
_NO_STEP = {"action": "", "label": "", "closed": 0, "activation": np.nan, "step_activation": np.nan}


@dataclass(frozen=True)
class Facts:
    """The tables `word`, `step`, `gap` and `rebuilt`, each in the order of its `row` column.

    A step or a gap also has the facts of its word. `own` names the user's columns.
    Base levels are those at `decay`; `step_frequency` is that of a typical step's chunks.
    `lacking` names the facts that some parsers give, but not this one.
    """

    tables: dict[str, pd.DataFrame]
    own: tuple[str, ...]
    decay: float
    step_frequency: float
    lacking: frozenset[str]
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

    def item_number(self, row: int) -> int:
        """The same for all the conditions of an item, which thus get the same noise."""
        if ("word", " item") not in self._arrays:
            name = next(name for name in ("pair", "item_id", "item") if name in self.words)
            self._arrays["word", " item"] = pd.factorize(self.words[name])[0]
        return int(self._arrays["word", " item"][row])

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


def gather_facts(text: Text, parse: Parse, model: ReadingModel, memory: Memory | None) -> Facts:
    decay = model.values().get("decay", DECAY)
    words = text.words[KEYS].reset_index(drop=True)
    words["row"] = words.index
    if re.search(_RELATIONS, model.file.model_dump_json(exclude={"about"})):
        parse = with_relations(text, parse)  # dearer than all else that a shift-reduce parser does
    parsed = parse.words.reset_index(drop=True).rename(columns=_LEFT_CORNER)
    if memory is None and "syntactic_surprisal" not in parsed:  # all of its surprisal is lexical
        parsed["syntactic_surprisal"] = 0.0
    words = pd.concat([words, parsed.assign(**({} if memory else _NO_STEP))], axis=1)
    words["gaps"] = np.bincount(parse.gaps["row"].astype(int), minlength=len(words))
    words["gap"] = words["gaps"] > 0
    words["reanalysis"] = words["row"].isin(parse.rebuilt["row"])
    features = WordFeatures(words, (sentence.rows for sentence in text.sentences))
    words = words.assign(**{name: features[name] for name in _FEATURES})
    words["frequency"] = features["relative_frequency"]
    words["base_level"] = base_level(words["frequency"].to_numpy(), decay)
    _add_experience(words, text, model.file.practice)
    if "subject_row" in words:
        words = words.assign(**subject_facts(words))
    words = words.assign(**late_noun_facts(words))
    gaps = parse.gaps.assign(**gap_facts(words, parse.gaps))
    own = {}
    for column in text.words.columns.drop(KEYS):
        name = re.sub(r"\W+", "_", str(column).lower(), flags=re.ASCII).strip("_") or "column"
        while name in words or name in own or name in (*CHUNK_SLOTS, *LINKS):
            name = f"my_{name}"
        own[name] = text.words[column].to_numpy()
    entries = {
        source: table.astype({"row": int}).sort_values("row", kind="stable", ignore_index=True)
        for source, table in (("step", parse.steps), ("gap", gaps), ("rebuilt", parse.rebuilt))
    }
    typical = step_frequency(memory) if memory else 1.0
    moved = base_level(typical, decay) - base_level(typical)
    for table in (words, entries["step"], entries["rebuilt"]):
        table[table.columns.intersection(STEP_FACTS)] += moved
    given = [*parsed.columns, *(parse.steps.columns if len(parse.steps) else ())]
    lacking = LEFT_CORNER_FACTS.union(STEP_FACTS).difference(given, own)
    return Facts({"word": words.assign(**own), **entries}, tuple(own), decay, typical, lacking)


def _add_experience(words: pd.DataFrame, text: Text, practice: float | None) -> None:
    """What the reader has met earlier in the item."""
    uses = words.groupby(["item", "form"], sort=False)["row"]
    words["earlier_uses"] = uses.cumcount()
    words["last_use"] = uses.shift(1, fill_value=-1)
    words["second_last_use"] = uses.shift(2, fill_value=-1)
    if practice is None and not text.continuous:
        words["practice"] = float(PRACTISED_WORDS)
    else:
        words["practice"] = words.groupby("item", sort=False).cumcount() + (practice or 0.0)
