"""From tables and lab exports to times that are tied to a text, not yet trimmed."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from actr_parse.data import tables
from actr_parse.data.stimuli import from_table as text_of_table
from actr_parse.data.stimuli import layout
from actr_parse.data.tables import exports
from actr_parse.data.tables.columns import MEASURE_NAMES, TIME_NAMES, every_name, no_column
from actr_parse.data.text import Text
from actr_parse.data.times import fixations, jspsych, measures, subjects
from actr_parse.data.times.trimming import leave_out
from actr_parse.errors import InputError, suggestion
from actr_parse.files import sha256

_EXPECTED = every_name(TIME_NAMES) + every_name(MEASURE_NAMES)
_MEASURED = ("rt", "se", "accuracy", "excluded", "wdelta", "prevwasfix")
_NOT_OF_WORDS = (
    "sd",
    "n",
    "correct",
    "trial",
    tables.SHEET,
    "first_pass_skip",
    "first_fix_progressive",
)
_ANSWERS = {"1": 1, "true": 1, "yes": 1, "correct": 1, "0": 0, "false": 0, "no": 0, "incorrect": 0}


@dataclass(frozen=True)
class Hints:
    """What the user says about a table: column names, what to keep, the stimuli, how to open it."""

    columns: Mapping[str, str] = field(default_factory=dict)
    experiments: Sequence[str] = ()
    text: Text | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Recording:
    """`rows` has `first_row` and `last_row` in `text.words`, `rt`, and what else is known."""

    text: Text
    rows: pd.DataFrame
    measure: str
    hashes: dict[str, str]
    left_out: dict[str, int] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def on_text(
        cls, table: pd.DataFrame, text: Text, paths: Sequence[Path], measure: str
    ) -> "Recording":
        rows = _tied(table, *layout.locate(table, text, str(paths[0])))
        return cls(text, rows, measure, _hashes(paths), files=tuple(paths))


def _hashes(paths: Sequence[Path]) -> dict[str, str]:
    """Where there is a file per reader, its name may be the reader's."""
    if len(paths) == 1:
        return {paths[0].name: sha256(paths[0])}
    return {f"file {number}": sha256(path) for number, path in enumerate(paths, 1)}


def _tied(table: pd.DataFrame, first: layout.Rows, last: layout.Rows) -> pd.DataFrame:
    known = table.filter([*_MEASURED, "subject", "condition"]).reset_index(drop=True)
    return pd.concat([pd.DataFrame({"first_row": first, "last_row": last}), known], axis=1)


def _named(
    table: pd.DataFrame, source: str, measure: str | None, hints: Hints
) -> tuple[pd.DataFrame, str]:
    table, measure = measures.with_time_column(table, source, measure, hints.columns)
    if "rt" in table and jspsych.is_jspsych(table):
        table = jspsych.with_screens_read(table, source)
    return table, measure


def from_frame(frame: pd.DataFrame, measure: str | None, hints: Hints) -> Recording:
    tables.refuse_sheet(frame, hints.sheet)
    table = tables.read_table(frame, [*hints.columns.values(), *_EXPECTED], respell=False)
    digest = hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy()).hexdigest()
    table, measure = _named(table, "the table", measure, hints)
    return replace(_recording(table, "the table", measure, hints), hashes={"table": digest})


def from_table(table: pd.DataFrame, paths: Sequence[Path], measure: str) -> Recording:
    """A table of text cells that has our column names already."""
    found = _recording(table, str(paths[0]), measure, Hints())
    return replace(found, hashes=_hashes(paths), files=tuple(paths))


def from_files(paths: Sequence[Path], measure: str | None, hints: Hints) -> Recording:
    parts, found, kinds = zip(*(_read(path, measure, hints) for path in paths), strict=True)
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
    if measure not in (None, found[0]):
        raise InputError(f"{source}: holds {found[0]} times, not {measure} times.")
    if any(tables.SHEET in part for part in parts):
        parts = tuple(part.assign(**{tables.SHEET: part.get(tables.SHEET, "")}) for part in parts)
    by_file = dict(zip(map(str, paths), parts, strict=True))
    recording = _recording(pd.concat(by_file, join="inner"), source, found[0], hints, kinds[0])
    return replace(recording, hashes=_hashes(paths), files=tuple(paths))


def _read(path: Path, measure: str | None, hints: Hints) -> tuple[pd.DataFrame, str, str]:
    """The file's rows under our names, their measure, and the kind of file."""
    source, expect = str(path), [*hints.columns.values(), *_EXPECTED]
    tables.refuse_sheet(path, hints.sheet)
    if fixations.DUNDEE_FILE.fullmatch(path.name):
        return *_named(
            fixations.read_dundee(path, hints.encoding), source, measure, Hints()
        ), "dundee"
    if path.suffix.lower() in tables.WORKBOOKS + tables.R_FILES:
        table = tables.read_table(
            path, expect, respell=False, encoding=hints.encoding, sheet=hints.sheet
        )
        return *_named(table, source, measure, hints), "table"
    content = tables.file_text(path, hints.encoding)
    exports.refuse_unread_layouts(content, source)
    if exports.is_ibex(content):
        return exports.read_ibex(content, source, hints.columns), "self-paced", "ibex"
    if exports.is_linger(content):
        return exports.read_linger(content, source), "self-paced", "linger"
    table = tables.parse_table(content, expect, source, respell=False)
    return *_named(table, source, measure, hints), "table"


def _recording(
    table: pd.DataFrame, source: str, measure: str, hints: Hints, kind: str = "table"
) -> Recording:
    left_out: dict[str, int] = {}
    notes: list[str] = []
    if "item" not in table and "sentence" in table:
        table = table.assign(item=(layout.codes(table, ["sentence"]) + 1).astype(str))
    if "item" not in table:
        raise no_column(table, source, "item")
    if hints.text is None and not {"word", "sentence"} & set(table):
        raise no_column(table, source, "word", ", or give the stimuli with --text")
    table = subjects.without_copies(table, left_out)
    table = subjects.with_readers_apart(table, source, kind == "linger", notes)
    table = _reading_rows(table, source, hints.experiments, left_out)
    if table.empty:
        raise InputError(f"{source}: no reading times are left. {counts(left_out)}")
    table = _with_places(table, source, hints, notes)
    if "rt" in table:
        skipped = measures.skipped(table, measure, source)
        table = measures.with_numbers(table, source)
        if skipped.any():
            table = table.assign(excluded=np.where(skipped, "skipped in first pass", ""))
    else:
        table = fixations.fixation_times(table, measure, source)

    if hints.text is not None:
        text, span = hints.text, layout.locate(table, hints.text, source)
    elif "word" not in table or _needs_sentences(table):
        text = _text_of_sentences(table, source)
        span = layout.locate(table, text, source)
    else:
        described = table.drop(columns=[*_MEASURED, *_NOT_OF_WORDS, "sentence"], errors="ignore")
        text, first, last = layout.lay_out(described, source, repeats=True)
        words, span = text.words.drop(columns="subject", errors="ignore"), (first, last)
        text = Text(words, text.sentences, continuous=kind == "dundee")
    return Recording(text, _tied(table, *span), measure, {}, left_out, notes=tuple(notes))


def _with_places(table: pd.DataFrame, source: str, hints: Hints, notes: list[str]) -> pd.DataFrame:
    """With a `zone` for each row, and an `item` for each stimulus."""
    numbered = "zone" in table
    cause = "the item is empty or missing ({}). Give each stimulus an id."
    tables.refuse_rows(table["item"].isin(tables.MISSING), table["item"], source, cause)
    for name in {"word", "sentence"} & set(table):
        cells = layout.spaced(table[name])
        plain = {cell: " ".join(cell.split()) for cell in cells.unique()}  # a space of any kind
        table = table.assign(**{name: cells.map(plain).astype(str)})
    if "subject" not in table or not numbered:
        subjects.refuse_unnamed_readers(table, source)
    table = layout.with_zones(table, source, trials=True)
    if {"subject", "word", "rt"} <= set(table) and hints.text is None:
        table = subjects.with_versions_apart(table, numbered, notes)
    if "experiment" in table and (table["experiment"] == "").all():
        table = table.drop(columns="experiment")
    return layout.with_item_keys(table)


def counts(left_out: Mapping[str, int]) -> str:
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    return f"Left out: {reasons or 'none'}."


def _reading_rows(
    table: pd.DataFrame, source: str, experiments: Sequence[str], left_out: dict[str, int]
) -> pd.DataFrame:
    """Without practice, questions and other experiments; with each reader's `accuracy`."""
    labels = [table[name] for name in ("experiment", "condition") if name in table]
    practice = pd.Series(False, table.index)
    for label in labels:
        practice |= label.str.lower().str.match(r"practi[cs]e") & ~label.isin(experiments)
    table = table.drop(columns=["accuracy", "excluded"], errors="ignore")
    if {"subject", "correct"} <= set(table):
        answers = table["correct"].str.lower().map(_ANSWERS).mask(practice)
        if answers.notna().any() and table["correct"].nunique() <= 4:
            by_reader = answers.astype(float).groupby(layout.codes(table, ["subject"]))
            table = table.assign(accuracy=by_reader.transform("mean"))
    # Programs log instructions and pauses in rows of their own, which have no item and no word.
    blank = table.filter(["item", "word", "sentence"]).isin(tables.MISSING).all(axis=1)
    reasons = {"on no item": blank, "in practice trials": practice}
    if "not_reading" in table:
        reasons = {"on other jsPsych screens": table.pop("not_reading")} | reasons
    if "rt" not in table:
        tables.require(table, ["zone"], source)
        reasons["fixation on no word"] = table["zone"].isin(tables.MISSING)
    if "zone" in table:
        reasons = {"answers to questions": table["zone"] == exports.QUESTION} | reasons
    kept = np.ones(len(table), dtype=bool)
    for reason, unwanted in reasons.items():
        table = leave_out(table, unwanted[kept], reason, left_out)
        kept &= ~unwanted.to_numpy()
    if "subject" in table:
        cells = table["subject"]
        tables.refuse_rows(cells == "", cells, source, "the subject is empty.")
    if experiments:
        labels = [table[name] for name in ("experiment", "condition") if name in table]
        known = {str(name) for label in labels for name in label.unique() if name}
        for name in set(experiments) - known:
            raise InputError(
                f"{source}: no experiment is named '{name}'. {suggestion(name, known)}"
            )
        wanted = pd.concat([label.isin(experiments) for label in labels], axis=1).any(axis=1)
        table = leave_out(table, ~wanted, "in other experiments", left_out)
    return table


def _needs_sentences(table: pd.DataFrame) -> bool:
    """Whether the rows lack some words that the `sentence` column has."""
    items = layout.codes(table, ["item"])
    if "sentence" not in table or not layout.is_fixed_by(table, "sentence", items):
        return False
    once = layout.firsts(layout.codes(table, ["item", "zone"]))
    in_rows = np.bincount(items[once], table["word"].iloc[once].str.split().str.len())
    in_sentence = table["sentence"].iloc[layout.firsts(items)].str.split().str.len()
    return bool((in_sentence > in_rows).any())


def _text_of_sentences(table: pd.DataFrame, source: str) -> Text:
    stimuli = table.iloc[layout.firsts(layout.codes(table, ["item", "sentence"]))]
    names = ["item", "sentence", "item_id", "condition", "experiment"]
    return text_of_table(stimuli[[name for name in names if name in table]], source)
