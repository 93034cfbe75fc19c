"""Files, folders and DataFrames of reading times, whichever program wrote them."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from actr_parse.data.observed import ReadingTimes
from actr_parse.data.recordings import exports, fixations, jspsych, measures
from actr_parse.data.recordings.assemble import Hints, assemble
from actr_parse.data.recordings.subjects import DESIGN
from actr_parse.data.sources import (
    R_FILES,
    WORKBOOKS,
    data_files,
    file_text,
    has_sheets,
    listing,
    refuse_sheet,
)
from actr_parse.data.tables.cells import refuse_rows
from actr_parse.data.tables.columns import (
    MEASURE_NAMES,
    RESHAPE,
    SHEET,
    TIME_NAMES,
    every_name,
    lacking,
)
from actr_parse.data.tables.groups import codes, runs
from actr_parse.data.tables.read import parse_table, read_table
from actr_parse.errors import InputError
from actr_parse.files import sha256

_EXPECTED = every_name(TIME_NAMES) + every_name(MEASURE_NAMES)
_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOKS, *R_FILES)


def from_frame(frame: pd.DataFrame, hints: Hints) -> ReadingTimes:
    table = read_table(frame, [*hints.columns.values(), *_EXPECTED], False, sheet=hints.sheet)
    digest = hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy()).hexdigest()
    table, measure = _named(table, "the table", hints)
    return replace(assemble(table, "the table", measure, hints), hashes={"table": digest})


def from_paths(given: Sequence[Path], hints: Hints) -> ReadingTimes:
    """Files and folders, as one study."""
    files: dict[Path, Path] = {}
    notes = []
    for path in given:
        found, others = _folder(path) if path.is_dir() else ([path], [])
        files |= {file.resolve(): file for file in found}
        if others:
            notes.append(f"Not read in {path.resolve().name}: {listing(others, path)}.")
    times = _joined(list(files.values()), hints)
    return replace(with_files(times, *files.values()), notes=(*notes, *times.notes))


def with_files(times: ReadingTimes, *paths: Path) -> ReadingTimes:
    """Where there is a file per reader, its name may be the reader's, and is not recorded."""
    names = [f"file {n + 1}" for n in range(len(paths))] if paths[1:] else [paths[0].name]
    return replace(times, hashes=dict(zip(names, map(sha256, paths), strict=True)), files=paths)


def _folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """Dundee's files, or else Linger's, or else every table; and what lies beside them."""
    entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]
    files = data_files(entries)
    found = (
        [path for path in files if fixations.DUNDEE_FILE.fullmatch(path.name)]
        or [path for path in files if path.suffix.lower() == ".dat"]
        or [path for path in files if path.suffix.lower() in _SUFFIXES or path.name == "results"]
    )
    if not found:
        held = f", only {listing(entries, folder)}. Name the files to read" if entries else ""
        raise InputError(
            f"{folder}: holds no files of reading times (.dat, {', '.join(_SUFFIXES)}){held}."
        )
    return found, sorted(set(entries) - set(found))


def _joined(paths: Sequence[Path], hints: Hints) -> ReadingTimes:
    parts, found, kinds = zip(*(_read(path, hints) for path in paths), strict=True)
    shapes = [
        (set(part) & set(TIME_NAMES), *rest)
        for part, *rest in zip(parts, found, kinds, strict=True)
    ]
    for path, shape in zip(paths, shapes, strict=True):
        if shape != shapes[0]:
            raise InputError(
                f"{path}: has other columns than {paths[0]}, so cannot join it. "
                "Move it out of the folder, or give its columns the same names."
            )
    source = str(paths[0]) if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
    if hints.measure not in (None, found[0]):
        raise InputError(f"{source}: holds {found[0]} times, not {hints.measure} times.")
    if any(SHEET in part for part in parts):
        parts = tuple(part.assign(**{SHEET: part.get(SHEET, "")}) for part in parts)
    by_file = dict(zip(map(str, paths), parts, strict=True))
    return assemble(pd.concat(by_file, join="inner"), source, found[0], hints, kinds[0])


def _read(path: Path, hints: Hints) -> tuple[pd.DataFrame, str, str]:
    """The file's rows under our names, their measure, and the kind of file."""
    source, expect = str(path), [*hints.columns.values(), *_EXPECTED]
    refuse_sheet(path, hints.sheet)
    if fixations.DUNDEE_FILE.fullmatch(path.name):
        table = fixations.read_dundee(path, hints.encoding)
        return *_named(table, source, Hints(measure=hints.measure)), "dundee"
    if has_sheets(path):
        table = read_table(path, expect, False, encoding=hints.encoding, sheet=hints.sheet)
    elif exports.is_ibex(content := file_text(path, hints.encoding)):
        return exports.read_ibex(content, source, hints.columns), "self-paced", "ibex"
    elif exports.is_linger(content):
        return exports.read_linger(content, source), "self-paced", "linger"
    else:
        table = parse_table(content, expect, source, respell=False)
    return *_named(table, source, hints), "table"


def _named(given: pd.DataFrame, source: str, hints: Hints) -> tuple[pd.DataFrame, str]:
    """The table with all the columns that we need, under our names, and its measure."""
    table, measure = measures.with_time_column(given, source, hints.measure, hints.columns)
    if "rt" in table:
        cause = f"the times {{}} are those of a whole trial. {RESHAPE}"
        refuse_rows(table["rt"].str.match(r"\[[\d.]+,"), table["rt"], source, cause)
        if jspsych.is_jspsych(table):
            table = jspsych.with_screens_read(table, source)
    if "item" not in table and "sentence" in table:
        table = table.assign(item=(codes(table, ["sentence"]) + 1).astype(str))
    if "item" not in table:
        raise lacking(given, source, "no column named 'item'. Map one with --column item=NAME")
    if hints.text is None and not {"word", "sentence"} & set(table):
        step = "Map one with --column word=NAME, or give the stimuli with --text"
        raise lacking(given, source, f"no column named 'word'. {step}")
    if "word" not in table and "sentence" in table and _holds_regions(table):
        table = table.rename(columns={"sentence": "word"})
    return table, measure


def _holds_regions(table: pd.DataFrame) -> bool:
    """Whether a column such as `stimulus` changes from row to row of a trial, in mid-sentence."""
    trial = ["subject", *DESIGN]
    changes = runs(table, [*trial, "sentence"]).max() - runs(table, trial).max()
    return bool(
        changes > 0.4 * len(table) and table["sentence"].str.contains("[.?!]$").mean() < 0.6
    )
