"""Predictor tables, checked word by word against the text that was read."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from actr_parse.data import tables
from actr_parse.data.observed import ReadingTimes, covered
from actr_parse.data.stimuli.predictors import match_rows
from actr_parse.data.tables.cells import check_surprisal
from actr_parse.data.text import KEYS
from actr_parse.errors import InputError, suggestion
from actr_parse.files import StrPath

MAIN_COLUMNS = ("surprisal", "predicted_ms")
_NEVER_PREDICTORS = (*KEYS, "item_id", "condition", "region", "sentence", "rt", "observed_ms")


def read_predictors(
    source: StrPath | pd.DataFrame,
    times: ReadingTimes,
    name: str,
    column: str | None = None,
    also: Collection[str] = (),
    encoding: str | None = None,
) -> tuple[dict[str, pd.Series], dict[str, pd.Series]]:
    """The chosen columns, and the other columns of numbers that `also` names. Each has a value for
    every row of `times.text.words`.

    Without `column`: the one called `name`, or else `surprisal` or `predicted_ms`, or else every
    column of numbers.
    """
    label = str(name if isinstance(source, pd.DataFrame) else source)
    expected = (*KEYS, *MAIN_COLUMNS, *([column] if column else []))
    table = tables.read_table(source, expected, encoding=encoding)
    # A table may lack the words that nobody was timed on, as `fit`'s does.
    timed = covered(times.observations, len(times.text.words))
    places = match_rows(table, times.text.words, label, timed)

    def by_word(found: str) -> pd.Series:
        values = tables.numbers(table, found, label)
        check_surprisal(values.rename(found), label)
        return pd.Series(np.append(values.to_numpy(), np.nan)[places])

    chosen = _choose(table, name, column, label)
    others = [
        other for other in table.columns.drop([*KEYS, *chosen], errors="ignore") if other in also
    ]
    others = [other for other in others if tables.is_mostly_numbers(table[other])]
    return {c: by_word(c) for c in chosen}, {other: by_word(other) for other in others}


def _choose(table: pd.DataFrame, name: str, column: str | None, label: str) -> list[str]:
    others = [other for other in table if other not in _NEVER_PREDICTORS]
    if column and column not in table:
        raise InputError(f"{label}: no column named '{column}'. {suggestion(column, others)}")
    if column:
        return [column]
    if main := [wanted for wanted in (name, *MAIN_COLUMNS) if wanted in others]:
        return main[:1]
    numeric = [other for other in others if tables.is_mostly_numbers(table[other])]
    if not numeric:
        raise InputError(f"{label}: no column of numbers besides item and zone.")
    return numeric
