"""From tables and lab exports to times that are tied to a text, not yet trimmed."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from actr_parse.data import exports, fixations, layout, tables
from actr_parse.data.columns import MEASURE_NAMES, TIME_NAMES, every_name, with_our_names
from actr_parse.data.grids import name_key
from actr_parse.data.stimuli import from_table as text_of_table
from actr_parse.data.text import Text
from actr_parse.data.trimming import leave_out
from actr_parse.errors import InputError, suggestion
from actr_parse.files import sha256

_EXPECTED = every_name(TIME_NAMES) + every_name(MEASURE_NAMES)
_MEASURED = ("rt", "se", "accuracy", "excluded", "wdelta", "prevwasfix")
_ANSWERS = {"1": 1, "true": 1, "yes": 1, "correct": 1, "0": 0, "false": 0, "no": 0, "incorrect": 0}


@dataclass(frozen=True)
class Hints:
    """What the user says about a table: column names, experiments to keep, and the stimuli."""

    columns: Mapping[str, str] = field(default_factory=dict)
    experiments: Sequence[str] = ()
    text: Text | None = None


@dataclass(frozen=True)
class Recording:
    """`rows` has `first_row` and `last_row` in `text.words`, `rt`, and what else is known."""

    text: Text
    rows: pd.DataFrame
    measure: str
    hashes: dict[str, str]
    left_out: dict[str, int] = field(default_factory=dict)

    @classmethod
    def on_text(
        cls, table: pd.DataFrame, text: Text, paths: Sequence[Path], measure: str
    ) -> "Recording":
        rows = _tied(table, *layout.locate(table, text, str(paths[0])))
        return cls(text, rows, measure, _hashes(paths))


def _hashes(paths: Sequence[Path]) -> dict[str, str]:
    """Where there is a file per reader, its name may be the reader's."""
    if len(paths) == 1:
        return {paths[0].name: sha256(paths[0])}
    return {f"file {number}": sha256(path) for number, path in enumerate(paths, 1)}


def _tied(table: pd.DataFrame, first: layout.Rows, last: layout.Rows) -> pd.DataFrame:
    known = table.filter([*_MEASURED, "subject", "condition"]).reset_index(drop=True)
    return pd.concat([pd.DataFrame({"first_row": first, "last_row": last}), known], axis=1)


def _no_column(table: pd.DataFrame, source: str, name: str, other_way: str) -> InputError:
    return InputError(
        f"{source}: no column named '{name}'. Map one with --column {name}=NAME{other_way}. "
        f"Its columns are: {', '.join(table.columns)[:400]}."
    )


def _named(table: pd.DataFrame, source: str, measure: str | None, hints: Hints) -> pd.DataFrame:
    """A column named after the measure is `rt`."""
    mapping = dict(hints.columns)
    keys = {name_key(name): name for name in table.columns}
    offered = {
        kind: keys[key]
        for kind, others in MEASURE_NAMES.items()
        for key in map(name_key, (*others, kind))
        if key in keys
    }
    if {"meanitemrt", "gmeanitemrt"} <= set(keys) and not mapping:
        raise InputError(
            f"{source}: these Natural Stories means are each filed under the wrong word. "
            "Give the name natural-stories, which realigns them, instead of the file."
        )
    if measure in offered:
        mapping.setdefault("rt", offered[measure])
    table = with_our_names(table, TIME_NAMES, source, mapping)
    if "rt" not in table and "duration" not in table:
        other_way = f", or choose a measure ({', '.join(offered)})" if offered else ""
        raise _no_column(table, source, "rt", other_way)
    return table


def from_frame(frame: pd.DataFrame, measure: str | None, hints: Hints) -> Recording:
    table = tables.read_table(frame, [*hints.columns.values(), *_EXPECTED], respell=False)
    digest = hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy()).hexdigest()
    table = _named(table, "the table", measure, hints)
    return _recording(table, "the table", measure, hints, {"table": digest})


def from_table(table: pd.DataFrame, paths: Sequence[Path], measure: str) -> Recording:
    """A table of text cells that has our column names already."""
    return _recording(table, str(paths[0]), measure, Hints(), _hashes(paths))


def from_files(paths: Sequence[Path], measure: str | None, hints: Hints) -> Recording:
    parts, kinds = zip(*(_read(path, measure, hints) for path in paths), strict=True)
    for path, part, kind in zip(paths, parts, kinds, strict=True):
        if kind != kinds[0] or set(part) & set(TIME_NAMES) != set(parts[0]) & set(TIME_NAMES):
            raise InputError(f"{path}: has other columns than {paths[0]}, so cannot join it.")
    table = pd.concat(parts, keys=[str(path) for path in paths], join="inner")
    source = str(paths[0]) if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
    if kinds[0] == "export":
        if measure not in (None, "self-paced"):
            raise InputError(f"{source}: holds self-paced times, not {measure} times.")
        table = exports.with_versions_apart(table)
    return _recording(table, source, measure, hints, _hashes(paths), kinds[0] == "dundee")


def _read(path: Path, measure: str | None, hints: Hints) -> tuple[pd.DataFrame, str]:
    if fixations.DUNDEE_FILE.fullmatch(path.name):
        return fixations.read_dundee(path), "dundee"
    expect = [*hints.columns.values(), *_EXPECTED]
    if path.suffix.lower() in tables.WORKBOOKS + tables.R_FILES:
        return _named(
            tables.read_table(path, expect, respell=False), str(path), measure, hints
        ), "table"
    content = tables.file_text(path)
    if exports.is_ibex(content):
        return exports.read_ibex(content, str(path), hints.columns), "export"
    if exports.is_linger(content):
        return exports.read_linger(content, str(path)), "export"
    return _named(
        tables.parse_table(content, expect, str(path), respell=False), str(path), measure, hints
    ), "table"


def _recording(
    table: pd.DataFrame,
    source: str,
    measure: str | None,
    hints: Hints,
    hashes: dict[str, str],
    continuous: bool = False,
) -> Recording:
    left_out: dict[str, int] = {}
    if "item" not in table and "sentence" in table:
        table = table.assign(item=(layout.codes(table, ["sentence"]) + 1).astype(str))
    if "item" not in table:
        raise _no_column(table, source, "item", "")
    if hints.text is None and not {"word", "sentence"} & set(table):
        raise _no_column(table, source, "word", ", or give the stimuli with --text")
    table = _reading_rows(table, source, hints.experiments, left_out)
    if "rt" not in table:
        tables.require(table, ["zone"], source)
        off_text = table["zone"].isin(tables.MISSING)
        table = leave_out(table, off_text, "fixation on no word", left_out)
    if table.empty:
        raise InputError(f"{source}: no reading times are left. {counts(left_out)}")
    table = layout.with_item_keys(layout.with_zones(table, source, trials=True))
    if "rt" in table:
        table = _with_numbers(table, source)
    elif measure == "self-paced":
        raise InputError(f"{source}: holds fixations, so choose first-pass or go-past times.")
    else:
        measure = measure or "first-pass"
        table = fixations.fixation_times(table, measure, source)

    if hints.text is not None:
        text = hints.text
    elif "word" not in table or _needs_sentences(table):
        text = _text_of_sentences(table, source)
    else:
        described = table.drop(
            columns=[*_MEASURED, "sd", "n", "correct", "trial", "sentence"], errors="ignore"
        )
        text, *span = layout.lay_out(described, source, repeats=True)
        text = Text(text.words.drop(columns="subject", errors="ignore"), text.sentences, continuous)
        return Recording(text, _tied(table, *span), measure or "self-paced", hashes, left_out)
    rows = _tied(table, *layout.locate(table, text, source))
    return Recording(text, rows, measure or "self-paced", hashes, left_out)


def counts(left_out: Mapping[str, int]) -> str:
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    return f"Left out: {reasons or 'none'}."


def _reading_rows(
    table: pd.DataFrame, source: str, experiments: Sequence[str], left_out: dict[str, int]
) -> pd.DataFrame:
    """Without practice, questions and other experiments; with each reader's `accuracy`."""
    labels = [table[name] for name in ("experiment", "condition") if name in table]
    is_question = table["zone"] == exports.QUESTION if "zone" in table else None
    practice = pd.Series(False, table.index)
    for label in labels:
        practice |= label.str.lower().str.match(r"practi[cs]e") & ~label.isin(experiments)
    table = table.drop(columns=["accuracy", "excluded"], errors="ignore")
    if "subject" in table:
        tables.refuse_rows(
            table["subject"] == "", table["subject"], source, "the subject is empty."
        )
        if "correct" in table:
            answers = table["correct"].str.lower().map(_ANSWERS).mask(practice)
            if answers.notna().any() and table["correct"].nunique() <= 4:
                by_reader = answers.astype(float).groupby(layout.codes(table, ["subject"]))
                table = table.assign(accuracy=by_reader.transform("mean"))
    if is_question is not None:
        table = leave_out(table, is_question, "answers to questions", left_out)
        practice = practice[~is_question.to_numpy()]
    table = leave_out(table, practice, "in practice trials", left_out)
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


def _with_numbers(table: pd.DataFrame, source: str) -> pd.DataFrame:
    rt = tables.numbers(table, "rt", source)
    if (typical := rt[rt != 0].median()) < 20:
        raise InputError(
            f"{source}: the median reading time is {typical:.3g}. Times must be in milliseconds, "
            "not seconds, logarithms or residuals."
        )
    table = table.assign(rt=rt).drop(columns=["wdelta", "prevwasfix"], errors="ignore")
    if "se" in table:
        se = tables.numbers(table, "se", source)
    elif "sd" in table and "n" in table:
        size = tables.numbers(table, "n", source)
        se = tables.numbers(table, "sd", source) / np.sqrt(size.where(size > 0))
    else:
        return table
    tables.refuse_rows(se < 0, se, source, "the standard error {} is negative.")
    return table.assign(se=se.where(se > 0))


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
