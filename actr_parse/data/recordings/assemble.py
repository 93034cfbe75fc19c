"""A table under our column names, as times that are tied to a text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from actr_parse.data.layout.rows import (
    lay_out,
    locate,
    spaced,
    text_of_table,
    with_item_keys,
    with_zones,
)
from actr_parse.data.observed import ReadingTimes, counts, leave_out
from actr_parse.data.recordings import exports, fixations, measures, subjects
from actr_parse.data.tables.cells import MISSING, refuse_rows
from actr_parse.data.tables.columns import SHEET, require
from actr_parse.data.tables.groups import Rows, codes, firsts, is_fixed_by
from actr_parse.data.text import Text
from actr_parse.errors import InputError, suggestion

_MEASURED = ("rt", "se", "accuracy", "excluded", "wdelta", "prevwasfix")
_NOT_OF_WORDS = ("sd", "n", "correct", "trial", SHEET, "first_pass_skip", "first_fix_progressive")
_ANSWERS = {"1": 1, "true": 1, "yes": 1, "correct": 1, "0": 0, "false": 0, "no": 0, "incorrect": 0}


@dataclass(frozen=True)
class Hints:
    """What the user says about a source: the options of `load_times` that do not trim."""

    columns: Mapping[str, str] = field(default_factory=dict)
    measure: str | None = None
    alignment: str = "realigned"
    experiments: Sequence[str] = ()
    text: Text | None = None
    encoding: str | None = None
    sheet: str | None = None


def assemble(
    table: pd.DataFrame, source: str, measure: str, hints: Hints, kind: str = "table"
) -> ReadingTimes:
    left_out: dict[str, int] = {}
    notes: list[str] = []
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
        text, span = hints.text, locate(table, hints.text, source)
    elif "word" not in table or _needs_sentences(table):
        text = _text_of_sentences(table, source)
        span = locate(table, text, source)
    else:
        described = table.drop(columns=[*_MEASURED, *_NOT_OF_WORDS, "sentence"], errors="ignore")
        text, first, last = lay_out(described, source, repeats=True)
        words, span = text.words.drop(columns="subject", errors="ignore"), (first, last)
        text = Text(words, text.sentences, continuous=kind == "dundee")
    return ReadingTimes(text, tied(table, *span), left_out, measure=measure, notes=tuple(notes))


def tied(table: pd.DataFrame, first: Rows, last: Rows) -> pd.DataFrame:
    known = table.filter([*_MEASURED, "subject", "condition"]).reset_index(drop=True)
    return pd.concat([pd.DataFrame({"first_row": first, "last_row": last}), known], axis=1)


def _with_places(table: pd.DataFrame, source: str, hints: Hints, notes: list[str]) -> pd.DataFrame:
    """With a `zone` for each row, and an `item` for each stimulus."""
    numbered = "zone" in table
    cause = "the item is empty or missing ({}). Give each stimulus an id."
    refuse_rows(table["item"].isin(MISSING), table["item"], source, cause)
    for name in {"word", "sentence"} & set(table):
        cells = spaced(table[name])
        plain = {cell: " ".join(cell.split()) for cell in cells.unique()}  # a space of any kind
        table = table.assign(**{name: cells.map(plain).astype(str)})
    if "subject" not in table or not numbered:
        subjects.refuse_unnamed_readers(table, source)
    table = with_zones(table, source, trials=True)
    if {"subject", "word", "rt"} <= set(table) and hints.text is None:
        table = subjects.with_versions_apart(table, numbered, notes)
    if "experiment" in table and (table["experiment"] == "").all():
        table = table.drop(columns="experiment")
    return with_item_keys(table)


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
            by_reader = answers.astype(float).groupby(codes(table, ["subject"]))
            table = table.assign(accuracy=by_reader.transform("mean"))
    # Programs log instructions and pauses in rows of their own, which have no item and no word.
    blank = table.filter(["item", "word", "sentence"]).isin(MISSING).all(axis=1)
    reasons = {"on no item": blank, "in practice trials": practice}
    if "not_reading" in table:
        reasons = {"on other jsPsych screens": table.pop("not_reading")} | reasons
    if "rt" not in table:
        require(table, ["zone"], source)
        reasons["fixation on no word"] = table["zone"].isin(MISSING)
    if "zone" in table:
        reasons = {"answers to questions": table["zone"] == exports.QUESTION} | reasons
    kept = np.ones(len(table), dtype=bool)
    for reason, unwanted in reasons.items():
        table = leave_out(table, unwanted[kept], reason, left_out)
        kept &= ~unwanted.to_numpy()
    if "subject" in table:
        cells = table["subject"]
        refuse_rows(cells == "", cells, source, "the subject is empty.")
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
    items = codes(table, ["item"])
    if "sentence" not in table or not is_fixed_by(table, "sentence", items):
        return False
    once = firsts(codes(table, ["item", "zone"]))
    in_rows = np.bincount(items[once], table["word"].iloc[once].str.split().str.len())
    in_sentence = table["sentence"].iloc[firsts(items)].str.split().str.len()
    return bool((in_sentence > in_rows).any())


def _text_of_sentences(table: pd.DataFrame, source: str) -> Text:
    stimuli = table.iloc[firsts(codes(table, ["item", "sentence"]))]
    names = ["item", "sentence", "item_id", "condition", "experiment"]
    return text_of_table(stimuli[[name for name in names if name in table]], source)
