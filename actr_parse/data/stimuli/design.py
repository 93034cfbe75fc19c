"""An experiment's items: each sentence's condition, and each word's offset or region."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from actr_parse.data import tables
from actr_parse.data.layout.rows import text_of_table
from actr_parse.data.sources import source_name
from actr_parse.data.tables.cells import whole_ids
from actr_parse.data.tables.columns import STIMULUS_NAMES, every_name, lacking, with_our_names
from actr_parse.data.text import Text
from actr_parse.files import StrPath

MAX_CONDITIONS = 200
_NAMES = {name: STIMULUS_NAMES[name] for name in ("item", "condition", "sentence")} | {
    "critical": ("critical_word", "critical_position", "target_position"),
    "list": ("list_id", "list_number"),
}
_NO_FACTORS = (*_NAMES, "tag", "tree", "question", "answer", "sheet")


@dataclass(frozen=True)
class Design:
    """`stimuli` has a row for each item of `text`: its `item`, `condition` and any factors.

    `place` is "offset" or "region". `places` has each word's, and `stimulus` its row of `stimuli`.
    `lists` has the `list` and the `stimulus` of each trial, if the table gave lists.
    """

    text: Text
    stimuli: pd.DataFrame
    stimulus: np.ndarray
    place: str
    places: np.ndarray
    lists: pd.DataFrame | None = None

    @property
    def conditions(self) -> list[str]:
        return self.stimuli["condition"].unique().tolist()

    @cached_property
    def spans(self) -> pd.DataFrame:
        """A row for each place in each stimulus, if all the stimuli of its condition have it."""
        words = pd.DataFrame({"stimulus": self.stimulus, "place": self.places})
        rows = words.reset_index().groupby(["stimulus", "place"])["index"]
        spans = rows.agg(first_row="min", last_row="max").reset_index()
        spans = spans.join(self.stimuli[["item", "condition"]], on="stimulus")
        having = spans.groupby(["condition", "place"])["item"].transform("size")
        everywhere = having == spans["condition"].map(self.stimuli["condition"].value_counts())
        return spans[everywhere | (self.place == "region")].reset_index(drop=True)

    @cached_property
    def span_sums(self) -> csr_array:
        """[span, word]"""
        return range_sums(self.spans, len(self.places))

    def latin_square(self) -> pd.DataFrame:
        """The table's `lists`, or else lists that rotate the items through their conditions."""
        if self.lists is not None:
            return self.lists
        by_item = self.stimuli.groupby("item", sort=False)["condition"]
        turn, size = by_item.cumcount() - by_item.ngroup(), by_item.transform("size")
        lists = [
            pd.DataFrame(
                {"list": number + 1, "stimulus": np.flatnonzero((turn - number) % size == 0)}
            )
            for number in range(size.max())
        ]
        return pd.concat(lists, ignore_index=True)


def range_sums(ranges: pd.DataFrame, words: int) -> csr_array:
    """The matrix that adds up the words from each `first_row` to its `last_row`."""
    first = ranges["first_row"].to_numpy()
    sizes = ranges["last_row"].to_numpy() - first + 1
    starts = np.r_[0, sizes.cumsum()]
    columns = np.arange(starts[-1]) + np.repeat(first - starts[:-1], sizes)
    return csr_array((np.ones(len(columns)), columns, starts), shape=(len(ranges), words))


def load_design(
    source: StrPath | pd.DataFrame, *, encoding: str | None = None, sheet: str | None = None
) -> Design:
    """A table with `item`, `condition`, `sentence`, and `critical` or regions marked with |.

    Without `condition`, the columns that hold a few labels make it up.
    """
    name = source_name(source)
    table = tables.read_table(source, every_name(_NAMES), False, encoding=encoding, sheet=sheet)
    table = with_our_names(table, _NAMES, name)
    tables.require(table, ["item", "sentence"], name)
    if "condition" not in table:
        table = table.assign(condition=_joined_factors(table, name))
    for column in ("item", "condition", "sentence"):
        tables.refuse_rows(table[column] == "", table[column], name, f"the {column} is empty.")
    cause = f"there are more than {MAX_CONDITIONS} conditions, such as {{}}."
    too_many = pd.factorize(table["condition"])[0] >= MAX_CONDITIONS
    tables.refuse_rows(too_many, table["condition"], name, cause)
    lists = None
    if "list" in table:  # lists repeat their fillers
        keys = ["item", "condition", "sentence"]
        number = table.groupby(keys, sort=False).ngroup().to_numpy()
        lists = pd.DataFrame({"list": whole_ids(table["list"]).to_numpy(), "stimulus": number})
        table = table.drop_duplicates(keys).drop(columns="list")
    cause = "the item {} has this condition twice."
    tables.refuse_rows(table.duplicated(["item", "condition"]), table["item"], name, cause)
    return design_of(table, name, lists)


def design_of(
    table: pd.DataFrame,
    source: str,
    lists: pd.DataFrame | None = None,
    items: np.ndarray | None = None,
) -> Design:
    """For a table of text cells under our names, with a row for each stimulus.

    With `items`, which say what rows belong together, a bar is part of its sentence.
    """
    has_regions = items is None and table["sentence"].str.contains("|", regex=False).any()
    parts = [cell.split("|") if has_regions else [cell] for cell in table["sentence"]]
    sizes = [[len(part.split()) for part in own] for own in parts]
    lengths = np.array([sum(own) for own in sizes])
    stimulus = np.repeat(np.arange(len(table)), lengths)
    if has_regions:
        cause = "{} has no | between regions, as the other sentences have."
        tables.refuse_rows(np.array([*map(len, sizes)]) == 1, table["sentence"], source, cause)
        place, places = "region", np.concatenate([_regions(own) for own in sizes])
    elif "critical" in table:
        critical = _critical_words(table, lengths, source)
        zones = np.arange(len(stimulus)) - (lengths.cumsum() - lengths)[stimulus] + 1
        place, places = "offset", zones - critical[stimulus]
    else:
        raise lacking(table, source, "needs a column 'critical', or regions marked with |")
    shown = table.drop(columns=["critical", place], errors="ignore")
    text = text_of_table(
        shown.assign(sentence=pd.Series(map(" ".join, parts), table.index)), source
    )
    table = table if items is None else table.assign(item=items)
    stimuli = table[["item", "condition", *_factors(table)]].reset_index(drop=True)
    return Design(text, stimuli, stimulus, place, places, lists)


def _regions(sizes: list[int]) -> np.ndarray:
    """A bar before the first word opens no region, but one between two others may be empty."""
    return np.repeat(np.arange(len(sizes)) + (sizes[0] > 0), sizes)


def _critical_words(table: pd.DataFrame, lengths: np.ndarray, source: str) -> np.ndarray:
    critical = tables.numbers(table, "critical", source, whole=True).to_numpy()
    outside = (critical < 1) | (critical > lengths)
    cause = (
        f"'critical' is {{}}, but the sentence has {lengths[outside.argmax()]} words. "
        "Count from 1; punctuation belongs to the word that it touches."
    )
    tables.refuse_rows(outside, table["critical"], source, cause)
    return critical


def _factors(table: pd.DataFrame) -> list[str]:
    """The columns that the condition settles, and that vary within items."""
    return [
        name
        for name in table.columns.drop(list(_NO_FACTORS), errors="ignore")
        if table.groupby("condition")[name].nunique().max() == 1
        and table.groupby("item")[name].nunique().max() > 1
    ]


def _joined_factors(table: pd.DataFrame, source: str) -> pd.Series:
    by_item = table.groupby("item")
    names = [
        name
        for name in table.columns.drop(list(_NO_FACTORS), errors="ignore")
        if 1 < by_item[name].nunique().max() == table[name].nunique()
    ]
    if not names:
        raise lacking(table, source, "no column named 'condition', nor any that holds a factor")
    return table[names].agg("-".join, axis=1)
