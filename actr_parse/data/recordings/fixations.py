"""First-pass and go-past times from fixations, and the Dundee Corpus's files."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from actr_parse.data.recordings.measures import milliseconds
from actr_parse.data.sources import file_text
from actr_parse.data.tables.cells import numbers, refuse_rows
from actr_parse.data.tables.columns import require
from actr_parse.data.tables.groups import codes, runs
from actr_parse.errors import InputError

DUNDEE_FILE = re.compile(r"s([a-z])(\d\d)ma2p\.dat", re.IGNORECASE)


def fixation_times(table: pd.DataFrame, measure: str, source: str) -> pd.DataFrame:
    """Give `rt` to each word's first fixation in a trial; other rows say why they have none.

    A word is in first pass if nothing to its right has been fixated. Its first-pass time lasts
    until the eyes leave it, and its go-past time until they land further right.
    """
    duration = milliseconds(table, "duration", source).fillna(0)
    refuse_rows(duration < 0, table["duration"], source, "the duration {} is negative.")
    order = numbers(table, "fixation", source) if "fixation" in table else None
    trial = codes(table, ["subject", "item", "trial"])
    steps = pd.DataFrame(
        {"trial": trial, "word": table["zone"].to_numpy(), "ms": duration.to_numpy()}
    )[(duration > 0).to_numpy()]
    if order is not None:
        steps["order"] = order.to_numpy()[steps.index]
        unclear = steps.duplicated(["trial", "order"]) | steps["order"].isna()
        cause = "the fixation number {} is missing, or occurs twice in one trial."
        refuse_rows(unclear, table["fixation"].iloc[steps.index], source, cause)
    steps = steps.sort_values(["trial"] if order is None else ["trial", "order"], kind="stable")

    steps["furthest"] = steps.groupby("trial")["word"].cummax()
    reach, visit = runs(steps, ["trial", "furthest"]), runs(steps, ["trial", "word"])
    entry = np.diff(reach, prepend=-1) != 0
    counted = visit == visit[entry][reach] if measure == "first-pass" else True
    before = steps.groupby("trial")[["word", "furthest"]].shift()
    found = pd.DataFrame(
        {
            "rt": np.bincount(reach, steps["ms"] * counted),
            "wdelta": (steps["word"] - before["word"]).fillna(1)[entry],
            "prevwasfix": (steps["word"] == before["furthest"] + 1)[entry].astype(float),
        },
        index=steps.index[entry],
    ).reindex(range(len(table)))

    words = codes(table, ["subject", "item", "trial", "zone"])
    timed = np.isin(words, words[found["rt"].notna()])
    # A word's other rows are part of a time, not left out; a skipped word counts once.
    kept = found["rt"].notna().to_numpy() | (~timed & ~pd.Series(words).duplicated().to_numpy())
    table = table.drop(columns=["duration", "fixation", "trial"], errors="ignore")
    return table.assign(
        **{name: column.to_numpy() for name, column in found.items()},
        excluded=np.where(timed, "", "skipped in first pass"),
    )[kept]


def read_dundee(path: Path, encoding: str | None = None) -> pd.DataFrame:
    """One reader's fixations on one text. Each screen is a trial; FXNO 0 marks a skipped word."""
    lines = file_text(path, encoding or "cp1252").replace("\x1a", "").split("\n")
    rows = {number: line.split() for number, line in enumerate(lines, 1) if line.strip()}
    header = [name.upper() for name in rows.pop(min(rows), [])] if rows else []
    for number, fields in rows.items():
        if len(fields) != len(header):
            raise InputError(
                f"{path}, line {number}: {len(fields)} fields, but the header has {len(header)}."
            )
    table = pd.DataFrame(list(rows.values()), list(rows), header, dtype=str)
    require(table, ("WORD", "WNUM", "FDUR", "FXNO"), path)
    (reader, text), *_ = DUNDEE_FILE.findall(path.name)
    on_a_word = numbers(table, "WNUM", path, whole=True) > 0  # the rest are blinks and strays
    fixated = numbers(table, "FXNO", path, whole=True) > 0
    return pd.DataFrame(
        {
            "subject": reader.lower(),
            "item": str(int(text)),
            "trial": table.get("TEXT", ""),
            "zone": table["WNUM"].where(on_a_word, ""),
            "word": table["WORD"],
            "duration": table["FDUR"].where(fixated, "0"),
            "fixation": table["FXNO"],
        }
    )
