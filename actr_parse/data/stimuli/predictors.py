"""A user's per-word table, checked word by word against a text and joined to it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from actr_parse.data.sources import (
    source_name,
)
from actr_parse.data.tables.cells import (
    check_surprisal,
    is_mostly_numbers,
    numbers,
    refuse_rows,
    typed,
    whole_ids,
)
from actr_parse.data.tables.columns import (
    SHEET,
    require,
)
from actr_parse.data.tables.read import read_table
from actr_parse.data.text import KEYS, Text
from actr_parse.errors import InputError
from actr_parse.files import StrPath

_DESIGN = ("item_id", "condition", "experiment", "region", SHEET)


def match_rows(
    table: pd.DataFrame, words: pd.DataFrame, label: str, needed: NDArray[np.bool_] | bool = True
) -> NDArray[np.intp]:
    """Each word's place in a table from `read_table`; -1 if it has none and is not `needed`."""
    require(table, KEYS, label)
    zones = numbers(table, "zone", label, whole=True)
    theirs = pd.MultiIndex.from_arrays([whole_ids(table["item"]), zones])
    cause = "{} repeats an earlier item and zone."
    refuse_rows(theirs.duplicated(), table["word"], label, cause)
    ours = pd.MultiIndex.from_arrays([whole_ids(words["item"].astype(str)), words["zone"]])
    places = theirs.get_indexer(ours)
    spelt = table["word"].str.normalize("NFC").to_numpy()[places]
    bad = np.where(places < 0, needed, spelt != words["word"].str.normalize("NFC").to_numpy())
    if not bad.any():
        return places
    row = int(bad.argmax())
    item, zone, word = words.iloc[row][KEYS]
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


def attach_columns(
    text: Text, table: StrPath | pd.DataFrame, *, encoding: str | None = None
) -> Text:
    """The text with the table's other columns. The table needs every word, and may have more."""
    label = source_name(table)
    cells = read_table(table, (*KEYS, "surprisal"), encoding=encoding)
    cells = cells.iloc[match_rows(cells, text.words, label)]
    added = {}
    for name in cells.columns.drop([*KEYS, *_DESIGN], errors="ignore"):
        values = typed(cells[name])
        if not pd.api.types.is_numeric_dtype(values) and is_mostly_numbers(values):
            values = numbers(cells, name, label)
        check_surprisal(values.rename(name), label)
        added[name] = values.set_axis(text.words.index)
        if name in text.words and not added[name].equals(text.words[name]):
            raise InputError(f"{label}: the words already have a column '{name}'. Rename this one.")
    return replace(text, words=text.words.assign(**added))
