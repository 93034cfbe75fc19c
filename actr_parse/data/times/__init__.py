"""Whatever a user gives as reading times: tables, lab exports, or a corpus's name."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from actr_parse.data.corpora import CORPORA
from actr_parse.data.corpora.natural_stories import ALIGNMENTS
from actr_parse.data.stimuli import load_text
from actr_parse.data.stimuli.selection import Items, chosen_rows, keep_rows, listed
from actr_parse.data.tables import R_FILES, WORKBOOKS, identifiers, source_name
from actr_parse.data.tables.columns import MEASURE_NAMES, column_mapping
from actr_parse.data.times import named, recordings
from actr_parse.data.times.fixations import DUNDEE_FILE
from actr_parse.data.times.observed import ReadingTimes
from actr_parse.data.times.recordings import Hints, Recording
from actr_parse.data.times.trimming import Trimming, trim
from actr_parse.errors import InputError, suggestion

PASSAGE_WORDS = 200  # readers speed up within items as long as this
MAX_NAMED = 20  # files in one message
_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOKS, *R_FILES)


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
    table that lacks some words. Single self-paced trials are trimmed to 100–3,000 ms unless
    `min_rt` and `max_rt` say otherwise. `encoding` is that of text files, and `sheet` names a
    workbook's sheet or an R file's data frame. docs/reading-times.md describes every option.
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
    hints = Hints(
        column_mapping(columns),
        listed(experiments or ()),
        None if text is None else load_text(text, encoding=encoding),
        encoding,
        sheet,
    )
    if isinstance(source, ReadingTimes):
        times = source
        loaded = Recording(
            times.text, times.observations, times.measure, times.hashes, times.left_out,
            times.files, times.notes,
        )  # fmt: skip
    elif is_name:
        loaded = named.named_recording(source, measure, alignment, hints)
    elif isinstance(source, pd.DataFrame):
        loaded = recordings.from_frame(source, measure, hints)
    else:
        files, notes = _files(source)
        loaded = recordings.from_files(files, measure, hints)
        loaded = replace(loaded, notes=(*notes, *loaded.notes))
    if isinstance(text, str | os.PathLike) and os.path.isfile(text):  # noqa: PTH113
        loaded = replace(loaded, files=(*loaded.files, Path(text)))
    # Times that were loaded before have been trimmed, so only limits that are asked for apply.
    has_default_limits = loaded.measure == "self-paced" and not isinstance(source, ReadingTimes)
    return _trimmed(loaded, items, trimming, has_default_limits, source_name(source))


def describe(times: ReadingTimes) -> str:
    """What was read and what was left out, in a line or two."""
    rows = times.observations
    readers = f" of {rows['subject'].nunique():,} reader(s)" if "subject" in rows else ""
    items = times.text.words["item"].nunique()
    kept = f"{len(rows):,} reading times{readers} on {items:,} item(s)."
    return " ".join([kept, recordings.counts(times.left_out), *times.notes])


def _files(source: Any) -> tuple[list[Path], list[str]]:
    """The files to read, and a note for each folder that holds others."""
    several = isinstance(source, Iterable) and not isinstance(source, str)
    given = list(source) if several else [source]
    if not given or not all(isinstance(name, str | os.PathLike) for name in given):
        raise InputError("Reading times are a path, a list of paths, a name or a DataFrame.")
    files: dict[Path, Path] = {}
    notes = []
    for path in map(Path, given):
        if not os.path.exists(path):  # noqa: PTH110 (pathlib's raises on a very long name)
            hint = "" if path.suffix else " " + suggestion(str(path), named.MEASURES)
            raise InputError(f"{path}: no such file or corpus.{hint}")
        found, others = _folder(path) if path.is_dir() else ([path], [])
        files |= {file.resolve(): file for file in found}
        if others:
            notes.append(f"Not read in {path.resolve().name}: {_names(others)}.")
    return list(files.values()), notes


def _names(paths: list[Path]) -> str:
    more = f" and {len(paths) - MAX_NAMED} more" if len(paths) > MAX_NAMED else ""
    return ", ".join(path.name + "/" * path.is_dir() for path in paths[:MAX_NAMED]) + more


def _folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """Dundee's files, or else Linger's, or else every table; and what lies beside them."""
    entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]
    files = [
        path
        for path in entries
        if path.is_file() and not path.name.lower().startswith(("readme", "licen"))
    ]
    found = (
        [path for path in files if DUNDEE_FILE.fullmatch(path.name)]
        or [path for path in files if path.suffix.lower() == ".dat"]
        or [path for path in files if path.suffix.lower() in _SUFFIXES or path.name == "results"]
    )
    if not found:
        held = f", only {_names(entries)}. Name the files to read" if entries else ""
        raise InputError(
            f"{folder}: holds no files of reading times (.dat, {', '.join(_SUFFIXES)}){held}."
        )
    return found, sorted(set(entries) - set(found))


def _trimmed(
    loaded: Recording,
    items: Items | None,
    trimming: Trimming,
    has_default_limits: bool,
    source: str,
) -> ReadingTimes:
    text, rows, left_out = loaded.text, loaded.rows, dict(loaded.left_out)
    ids = text.words["item"]
    read = ids.iloc[rows["first_row"].unique()]  # nobody need parse the other items
    if items is not None:
        read = read[chosen_rows(text.words.loc[read.index], items)]
    kept = ids.isin(read).to_numpy()
    if not kept.all():
        text, rows, renumbered = keep_rows(text, kept), rows[kept[rows["first_row"]]], kept.cumsum()
        rows = rows.assign(**{end: renumbered[rows[end]] - 1 for end in ("first_row", "last_row")})
    rows = trim(rows, trimming, has_default_limits, left_out)
    if rows.empty:
        raise InputError(f"{source}: no reading times are left. {recordings.counts(left_out)}")
    rows = rows.drop(columns=["accuracy", "excluded"], errors="ignore").reset_index(drop=True)
    if "subject" in rows:
        rows["subject"] = pd.factorize(rows["subject"])[0].astype(np.int64)
    if "condition" in rows:
        rows["condition"] = identifiers(rows["condition"].astype(str))
    if text.words.groupby("item").size().median() >= PASSAGE_WORDS:
        text = replace(text, continuous=True)
    return ReadingTimes(
        text, rows, left_out, loaded.hashes, loaded.measure, loaded.files, loaded.notes
    )
