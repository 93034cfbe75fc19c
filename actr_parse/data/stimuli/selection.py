"""Choosing some of a text's items."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from actr_parse.data.observed import ReadingTimes
from actr_parse.data.text import Text
from actr_parse.errors import InputError, suggestion

Items = str | int | Iterable[str | int]


def listed(names: Items) -> list[str]:
    """`"1, 2"`, `[1, 2]` and `["1,2"]` all give `["1", "2"]`."""
    parts = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return [name.strip() for part in parts for name in str(part).split(",") if name.strip()]


def _chosen_rows(words: pd.DataFrame, items: Items) -> NDArray[np.bool_]:
    """The rows of the listed items. `1-3` is a range, and an id takes all its conditions."""
    keys = words["item"].astype(str)
    ids = words["item_id"].astype(str) if "item_id" in words else keys
    ids = ids.str.replace(r"(?<=\d)v\d+$", "", regex=True)  # 3v2 is a version of item 3
    numbered = pd.to_numeric(ids.astype(object), errors="coerce")
    chosen = np.zeros(len(words), dtype=bool)
    for name in listed(items) or [""]:
        match = (keys == name) | keys.str.startswith(name + ":")
        if not match.any() or (match & (ids == name)).any():
            match |= ids == name
            if span := re.fullmatch(r"(\d{1,15})(?:-(\d{1,15}))?", name):
                match |= numbered.between(int(span[1]), int(span[2] or span[1]))
        if not match.any():
            raise InputError(f"There is no item '{name}'. {suggestion(name, keys.unique()[:30])}")
        chosen |= match.to_numpy()
    return chosen


def _keep_rows(text: Text, kept: NDArray[np.bool_]) -> Text:
    """The text with only these rows, which must be whole items."""
    renumbered = (np.cumsum(kept) - 1).tolist()
    sentences = tuple(
        replace(sentence, rows=tuple(renumbered[row] for row in sentence.rows))
        for sentence in text.sentences
        if kept[sentence.rows[0]]
    )
    return replace(text, words=text.words[kept].reset_index(drop=True), sentences=sentences)


def select_items(text: Text, items: Items | None) -> Text:
    return text if items is None else _keep_rows(text, _chosen_rows(text.words, items))


def items_read(times: ReadingTimes, items: Items | None = None) -> ReadingTimes:
    """Only the listed items, and only those with times: nobody need parse the others."""
    text, rows = times.text, times.observations
    ids = text.words["item"]
    read = ids.iloc[rows["first_row"].unique()]
    if items is not None:
        read = read[_chosen_rows(text.words.loc[read.index], items)]
    kept = ids.isin(read).to_numpy()
    if not kept.all():
        text, rows, place = _keep_rows(text, kept), rows[kept[rows["first_row"]]], kept.cumsum() - 1
        rows = rows.assign(**{end: place[rows[end]] for end in ("first_row", "last_row")})
    if text.has_long_passages:
        text = replace(text, continuous=True)
    return replace(times, text=text, observations=rows)
