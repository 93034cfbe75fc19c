"""Predictor tables, checked word by word against the text that was read."""

import numpy as np
import pandas as pd

from actr_parse.data import tables
from actr_parse.data.observed import ReadingTimes
from actr_parse.errors import InputError, suggestion
from actr_parse.files import StrPath

KEYS = ("item", "zone", "word")
MAIN_COLUMNS = ("surprisal", "predicted_ms")
_NEVER_PREDICTORS = (*KEYS, "item_id", "condition", "region", "sentence", "rt", "observed_ms")


def read_predictors(
    source: StrPath | pd.DataFrame, times: ReadingTimes, name: str, column: str | None = None
) -> dict[str, pd.Series]:
    """The chosen columns, each with a value for every row of `times.text.words`.

    Without `column`: the one called `name`, or else `surprisal` or `predicted_ms`, or else every
    column of numbers.
    """
    label = str(name if isinstance(source, pd.DataFrame) else source)
    table = tables.read_table(source, (*KEYS, *MAIN_COLUMNS, *([column] if column else [])))
    tables.require(table, KEYS, label)
    places = _match(table, times, label)
    columns = {}
    for chosen in _choose(table, name, column, label):
        values = np.append(tables.numbers(table, chosen, label).to_numpy(), np.nan)
        columns[chosen] = pd.Series(values[places])
    return columns


def _choose(table: pd.DataFrame, name: str, column: str | None, label: str) -> list[str]:
    others = [other for other in table if other not in _NEVER_PREDICTORS]
    if column and column not in table:
        raise InputError(f"{label}: no column named '{column}'. {suggestion(column, others)}")
    if column:
        return [column]
    if main := [wanted for wanted in (name, *MAIN_COLUMNS) if wanted in others]:
        return main[:1]
    # One bad cell must not turn a predictor into a column of labels, which would go untested.
    numeric = [
        other for other in others if table[other].str.fullmatch(r"[-+.,\deE]*\d").mean() > 0.5
    ]
    if not numeric:
        raise InputError(f"{label}: no column of numbers besides item and zone.")
    return numeric


def _match(table: pd.DataFrame, times: ReadingTimes, label: str) -> np.ndarray:
    """Each word's place in the table, or -1 for a word that has neither a row nor a time."""
    words = times.text.words
    theirs = pd.MultiIndex.from_arrays(
        [table["item"], tables.numbers(table, "zone", label, whole=True)]
    )
    tables.refuse_rows(
        pd.Series(theirs.duplicated()), table["word"], label, "{} repeats an earlier item and zone."
    )
    places = theirs.get_indexer(
        pd.MultiIndex.from_arrays([words["item"].astype(str), words["zone"]])
    )
    spans = times.observations
    opened = np.bincount(spans["first_row"], minlength=len(words) + 1)
    timed = (
        np.cumsum(opened - np.bincount(spans["last_row"] + 1, minlength=len(words) + 1))[:-1] > 0
    )
    spelt = table["word"].to_numpy()[places]
    bad = np.where(places < 0, timed, spelt != words["word"].to_numpy())
    if not bad.any():
        return places
    row = int(bad.argmax())
    item, zone, word = words.iloc[row][list(KEYS)]
    total = f"{bad.sum():,} of {len(words):,} words do not match."
    if places[row] < 0:
        raise InputError(
            f"{label}: no row for item {item}, zone {zone}, where the data has '{word}'. {total}"
        )
    neighbours = words["word"].iloc[max(row - 1, 0) : row + 2].tolist()
    cause = "The positions seem shifted." if spelt[row] in neighbours else "Check the spelling."
    raise InputError(
        f"{label}, line {table.index[places[row]]}: item {item}, zone {zone} is '{spelt[row]}' "
        f"here and '{word}' in the data. {cause} {total}"
    )
