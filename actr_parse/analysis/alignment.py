"""Predictor tables, checked word by word against the text that was read."""

import numpy as np
import pandas as pd

from actr_parse.data import tables
from actr_parse.data.observed import ReadingTimes
from actr_parse.data.predictors import KEYS, match_rows
from actr_parse.errors import InputError, suggestion
from actr_parse.files import StrPath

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
    places = match_rows(table, times.text.words, label, _timed(times))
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


def _timed(times: ReadingTimes) -> np.ndarray:
    """Which words lie in some observation. A table may lack the others, as `fit`'s does."""
    spans, size = times.observations, len(times.text.words) + 1
    opened = np.bincount(spans["first_row"], minlength=size)
    closed = np.bincount(spans["last_row"] + 1, minlength=size)
    return np.cumsum(opened - closed)[:-1] > 0
