"""Which column holds the times, what they measure, and whether they are milliseconds."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from actr_parse.data.recordings.subjects import file_numbers
from actr_parse.data.tables.cells import numbers, refuse_row, refuse_rows
from actr_parse.data.tables.columns import (
    MEASURE_NAMES,
    RESHAPE,
    TIME_NAMES,
    lacking,
    name_key,
    with_our_names,
)
from actr_parse.data.tables.groups import codes, is_fixed_by
from actr_parse.errors import InputError

MEDIAN_LIMITS_MS = (20, 20_000)  # no reader's median lies outside these, in milliseconds
_FIRST_PASS = ("first-pass", "go-past", "first-fixation")  # a word that was skipped has none
_MEASURE_OF = {
    name_key(name): measure
    for measure, others in MEASURE_NAMES.items()
    for name in (measure, *others)
}
_EYE_MOVEMENT = re.compile(
    "fixation|firstfix|gaze|dwell|(first|second|go)pas[st]|regress|reread"
    "|^(sfd|rrt|rbrt|crpd|fp|tt|total|totalrt)$"
)
_DATA_VIEWER = re.compile("IA_(ID|LABEL)$|CURRENT_FIX_", re.IGNORECASE)
_TIME_OF_REGION = re.compile(r"(?=.*\d)(?=(.*[^a-z])?(rt|readingtime|responsetime))", re.IGNORECASE)


def measures_in(table: pd.DataFrame) -> dict[str, str]:
    """Each measure that a column is named for, with that column."""
    keys = {name_key(name): name for name in table.columns}
    return {kind: keys[key] for key, kind in reversed(_MEASURE_OF.items()) if key in keys}


def with_time_column(
    table: pd.DataFrame, source: str, measure: str | None, columns: Mapping[str, str]
) -> tuple[pd.DataFrame, str]:
    """The table under our names, with `rt` or with fixations' `duration`, and its measure."""
    if {"meanitemrt", "gmeanitemrt"} <= set(map(name_key, table)) and not columns:
        raise InputError(
            f"{source}: these Natural Stories means are each filed under the wrong word. "
            "Give the name natural-stories, which realigns them, instead of the file."
        )
    offered = measures_in(table)
    from_tracker = any(map(_DATA_VIEWER.match, table.columns))
    named = with_our_names(table, TIME_NAMES, source, columns)
    if "rt" in columns:
        key = name_key(columns["rt"])
        other = "eye-movement" if from_tracker or _EYE_MOVEMENT.search(key) else "self-paced"
        return named, measure or _MEASURE_OF.get(key, other)
    if measure is None and len(offered) == 1 and not {"rt", "duration"} & set(named):
        (measure,) = offered
    if measure in offered:
        return with_our_names(
            table, TIME_NAMES, source, {**columns, "rt": offered[measure]}
        ), measure
    # Beside eye movements, a column called RT usually times the answer to a question.
    asks_fixations = "duration" in columns or ("fixation" in named and measure in _FIRST_PASS)
    if "duration" in named and ("rt" not in named or from_tracker or asks_fixations):
        if measure not in (None, "first-pass", "go-past"):
            raise InputError(
                f"{source}: holds fixations, so choose first-pass or go-past times. If each "
                f"duration is a {measure} time already, map it with --column rt=NAME."
            )
        return named.drop(columns="rt", errors="ignore"), measure or "first-pass"
    if "rt" in named and (measure == "self-paced" or not set(offered) & set(_FIRST_PASS)):
        return named, measure or ("eye-movement" if from_tracker else "self-paced")
    if offered:
        raise InputError(
            f"{source}: holds {' and '.join(sorted(offered))} times, so choose a measure with "
            "--measure, or name the column of times with --column rt=NAME."
        )
    if len(timed := [name for name in table.columns if _TIME_OF_REGION.match(name)]) > 1:
        raise InputError(
            f"{source}: has a row for each trial, with times in several columns "
            f"({', '.join(timed[:3])}). {RESHAPE}"
        )
    step = "Map one with --column rt=NAME, and give each word or region a row of its own"
    raise lacking(table, source, f"no column named 'rt'. {step}")


def skipped(table: pd.DataFrame, measure: str, source: str) -> pd.Series:
    """Data Viewer also times the first run on a word that the eyes only came back to."""
    found = pd.Series(False, table.index)
    for name, value in (("first_pass_skip", 1), ("first_fix_progressive", 0)):
        if name in table and measure in _FIRST_PASS:
            found |= numbers(table, name, source) == value
    return found


def milliseconds(table: pd.DataFrame, column: str, source: str) -> pd.Series:
    """Each file or sheet is judged by itself, since one may be in other units."""
    times = np.empty(len(table))
    for rows in table.groupby(file_numbers(table)).indices.values():
        own = numbers(table[[column]].iloc[rows], column, source)
        median = own[own != 0].median()
        if median < MEDIAN_LIMITS_MS[0] or median > MEDIAN_LIMITS_MS[1]:
            remedy = (
                "not microseconds or clock times. Divide microseconds by 1,000"
                if median > MEDIAN_LIMITS_MS[1]
                else "not seconds, logarithms or residuals. Multiply seconds by 1,000"
            )
            cause = f"the median time from here on is {median:g}. Times must be in milliseconds"
            refuse_row(own, 0, source, f"{cause}, {remedy}.")
        times[rows] = own
    return pd.Series(times, table.index)


def with_numbers(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """With `rt` as a number, and `se` too if the table gives it or `sd` and `n`."""
    table = table.assign(rt=milliseconds(table, "rt", source))
    _refuse_times_of_trials(table, source)
    table = table.drop(columns=["wdelta", "prevwasfix"], errors="ignore")
    if "se" in table:
        se = numbers(table, "se", source)
    elif "sd" in table and "n" in table:
        size = numbers(table, "n", source)
        se = numbers(table, "sd", source) / np.sqrt(size.where(size > 0))
    else:
        return table
    refuse_rows(se < 0, se, source, "the standard error {} is negative.")
    return table.assign(se=se.where(se > 0))


def _refuse_times_of_trials(table: pd.DataFrame, source: str) -> None:
    """A trial's own columns, such as the time to answer its question, repeat in each word's row."""
    trials = codes(table, ["subject", "item"])
    if (
        "subject" in table
        and len(table) >= 3 * (trials.max() + 1)
        and is_fixed_by(table, "rt", trials)
        and not is_fixed_by(table, "rt", codes(table, ["subject"]))
        and not is_fixed_by(table, "rt", codes(table, ["item"]))
    ):
        raise InputError(
            f"{source}: all the words of a trial have the same time, so it is that of the whole "
            "trial or of its question. Name the column of words' times with --column rt=NAME."
        )
