"""Reading times from tables, lab exports or a corpus's name, chosen and trimmed."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from actr_parse.data.corpora import CORPORA
from actr_parse.data.corpora.natural_stories import ALIGNMENTS
from actr_parse.data.observed import ReadingTimes, counts
from actr_parse.data.recordings.assemble import Hints
from actr_parse.data.recordings.files import from_frame, from_paths
from actr_parse.data.recordings.named import MEASURES, from_corpus
from actr_parse.data.sources import require_path, source_name
from actr_parse.data.stimuli import load_text
from actr_parse.data.stimuli.selection import Items, items_read, listed
from actr_parse.data.tables.cells import identifiers
from actr_parse.data.tables.columns import MEASURE_NAMES, column_mapping
from actr_parse.data.times.effects import PUBLISHED, effects_table, from_effects, published
from actr_parse.data.times.trimming import Trimming, trim
from actr_parse.errors import InputError, suggestion


def load_times(
    source: Any,
    *,
    items: Items | None = None,
    columns: Mapping[str, str] | Iterable[str] | None = None,
    measure: str | None = None,
    alignment: str = "realigned",
    min_rt: float | None = None,
    max_rt: float | None = None,
    max_sd: float | None = None,
    min_accuracy: float | None = None,
    experiments: Items | None = None,
    text: Any = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> ReadingTimes:
    """Reading times from a file, a folder, a list of files, a DataFrame or a corpus's name.

    `columns` maps our names to the table's, as in `{"rt": "RT"}`. `text` gives the stimuli of a
    table that lacks some words, or of a table of effects. Single self-paced trials are trimmed to
    100–3,000 ms unless `min_rt` and `max_rt` say otherwise. `encoding` is that of text files, and
    `sheet` names a workbook's sheet or an R file's data frame. docs/reference/reading-times.md has
    the rest.
    """
    trimming = Trimming(min_rt, max_rt, max_sd, min_accuracy)
    if measure is not None and measure not in MEASURE_NAMES:
        raise InputError(f"There is no measure '{measure}'. {suggestion(measure, MEASURE_NAMES)}")
    if alignment not in ALIGNMENTS:
        raise InputError(
            f"There is no alignment '{alignment}'. {suggestion(alignment, ALIGNMENTS)}"
        )
    is_name = isinstance(source, str) and source.partition(":")[0] in CORPORA
    if alignment != "realigned" and not (is_name and source.partition(":")[0] == "natural-stories"):
        raise InputError("Only the means of natural-stories have an original alignment.")
    if (effects := _effects(source, text, encoding, sheet)) is not None:
        if items or columns or measure or experiments or trimming != Trimming():
            raise InputError(f"{source_name(source)}: effects are not chosen, mapped or trimmed.")
        return effects
    stimuli = None if text is None else load_text(text, encoding=encoding)
    names, wanted = column_mapping(columns), listed(experiments or ())
    hints = Hints(names, measure, alignment, wanted, stimuli, encoding, sheet)
    if isinstance(source, ReadingTimes):
        loaded = source
    elif is_name:
        loaded = replace(from_corpus(source, hints), name=source)
    elif isinstance(source, pd.DataFrame):
        loaded = from_frame(source, hints)
    else:
        loaded = from_paths(_paths(source), hints)
    if isinstance(text, str | os.PathLike) and os.path.isfile(text):  # noqa: PTH113
        loaded = replace(loaded, files=(*loaded.files, Path(text)))
    # Times that were loaded before have been trimmed, so only limits that are asked for apply.
    has_default_limits = loaded.measure == "self-paced" and not isinstance(source, ReadingTimes)
    return _trimmed(items_read(loaded, items), trimming, has_default_limits, source_name(source))


def _effects(
    source: Any, text: Any, encoding: str | None, sheet: str | None
) -> ReadingTimes | None:
    if isinstance(source, ReadingTimes):
        return None if source.weights is None else source
    if isinstance(source, str) and source in PUBLISHED:
        return replace(published(source), name=source)
    table = effects_table(source, encoding, sheet)
    return None if table is None else from_effects(table, source, text, encoding)


def describe(times: ReadingTimes) -> str:
    """What was read and what was left out, in a line or two."""
    rows = times.observations
    readers = f" of {rows['subject'].nunique():,} reader(s)" if "subject" in rows else ""
    items = times.text.words["item"].nunique()
    kind = "reading times" if times.weights is None else "effects"
    kept = f"{len(rows):,} {kind}{readers} on {items:,} item(s)."
    return " ".join([kept, counts(times.left_out), *times.notes])


def _paths(source: Any) -> list[Path]:
    several = isinstance(source, Iterable) and not isinstance(source, str)
    given = list(source) if several else [source]
    if not given or not all(isinstance(name, str | os.PathLike) for name in given):
        raise InputError("Reading times are a path, a list of paths, a name or a DataFrame.")
    for name in given:
        require_path(Path(name), MEASURES)
    return list(map(Path, given))


def _trimmed(
    times: ReadingTimes, trimming: Trimming, has_default_limits: bool, source: str
) -> ReadingTimes:
    left_out = dict(times.left_out)
    rows = trim(times.observations, trimming, has_default_limits, left_out)
    if rows.empty:
        raise InputError(f"{source}: no reading times are left. {counts(left_out)}")
    rows = rows.drop(columns=["accuracy", "excluded"], errors="ignore").reset_index(drop=True)
    if "subject" in rows:
        rows["subject"] = pd.factorize(rows["subject"])[0].astype(np.int64)
    if "condition" in rows:
        rows["condition"] = identifiers(rows["condition"].astype(str))
    return replace(times, observations=rows, left_out=left_out)
