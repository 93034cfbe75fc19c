"""Whose trial each row is, and which version of an item that reader saw."""

import numpy as np
import pandas as pd

from actr_parse.data.observed import leave_out
from actr_parse.data.tables.columns import SHEET, TIME_NAMES
from actr_parse.data.tables.groups import Rows, codes, firsts, is_fixed_by, runs
from actr_parse.errors import InputError

DESIGN = ["experiment", "item", "condition"]
_PLACE = [*DESIGN, "zone"]


def file_numbers(table: pd.DataFrame) -> Rows:
    """A number for each row's file or sheet."""
    files = table.index.get_level_values(0) if table.index.nlevels > 1 else ""
    return codes(table.filter([SHEET]).assign(file=files), ["file", SHEET])


def _is_in_several(groups: Rows, files: Rows) -> np.ndarray:
    return files != files[firsts(groups)][groups]


def without_copies(table: pd.DataFrame, left_out: dict[str, int]) -> pd.DataFrame:
    """A reader's rows count once, though each download of the results holds them again."""
    files = file_numbers(table)
    if "subject" not in table or not files.any():
        return table
    again = _is_in_several(codes(table, ["subject", *_PLACE, "word", "rt", "duration"]), files)
    copied = pd.Series(again).groupby([files, codes(table, ["subject"])]).transform("all")
    return leave_out(table, copied, "copies of a reader's rows in an earlier file", left_out)


def with_readers_apart(
    table: pd.DataFrame, source: str, is_linger: bool, notes: list[str]
) -> pd.DataFrame:
    """Two people who were given one number are two readers; so are files that name none."""
    sittings = file_numbers(table)
    if "subject" not in table:
        if {"se", "sd"} & set(table) or not _is_in_several(codes(table, DESIGN), sittings).any():
            return table
        refuse_unnamed_readers(table.assign(subject=sittings), source)
        notes.append("No column names the reader, so each file or sheet counts as one reader.")
        return table.assign(subject=sittings.astype(str))
    if is_linger:
        sittings = _linger_sittings(table, sittings)
    if not sittings.any():
        return table
    subjects = codes(table, ["subject"])
    spread = np.unique(subjects[_is_in_several(subjects, sittings)])
    # One reader's blocks or stories may have a file each, but nobody reads an item twice.
    reread = _is_in_several(codes(table, ["subject", "experiment", "item"]), sittings)
    shared = spread if is_linger else np.unique(subjects[reread])
    if joined := len(spread) - len(shared):
        notes.append(f"{joined} subject(s) with other items in each file count as one reader each.")
    if len(shared):
        notes.append(
            f"{len(shared)} subject number(s) occur in more than one file or session, "
            "and count as a separate reader in each."
        )
    suffix = np.where(np.isin(subjects, shared) & (table["subject"] != ""), sittings, -1)
    return table.assign(subject=table["subject"] + [f"\t{n}" if n >= 0 else "" for n in suffix])


def _linger_sittings(table: pd.DataFrame, files: Rows) -> Rows:
    """In files that were joined end to end, a subject number starts over at its first word."""
    rows = table.assign(file=files)
    readers, places = codes(rows, ["file", "subject"]), codes(rows, _PLACE)
    rows["start"] = (
        pd.Series(places == places[firsts(readers)][readers]).groupby(readers).cumsum().array
    )
    words = rows[rows["zone"].str.isdigit()]
    is_split = not words.duplicated(["file", "subject", "start", *_PLACE]).any()
    return codes(rows, ["file", "start"]) if is_split else files


def refuse_unnamed_readers(table: pd.DataFrame, source: str) -> None:
    """Several readers' rows must not pass for one long text, or for one reader's."""
    trial = [name for name in ("subject", "trial", *DESIGN) if name in table]
    others = [name for name in table.columns if name not in (*TIME_NAMES, SHEET)]
    if "zone" not in table:
        is_repeated = "word" in table and _repeats_its_words(table, trial)
    elif "rt" not in table:  # fixations may return to a word, but not to an item that is over
        is_repeated = (
            runs(table, trial).max() > codes(table, trial).max() and "fixation" not in table
        )
    else:
        place = [name for name in trial if name != "trial"] + ["zone"]
        others = [name for name in others if _tells_trials_apart(table, name, place)]
        is_repeated = bool(others) and bool(table.duplicated(place).any())
    if is_repeated:
        raise InputError(
            f"{source}: an item is read more than once, and no known column says by whom. Which "
            "column is the reader? Name it with --column subject=NAME, or with condition=NAME if "
            f"it tells conditions apart. {_candidates(others)}"
        )


def _candidates(names: list[str]) -> str:
    return f"It may be: {', '.join(names)[:400]}." if names else "The table has none: add one."


def _repeats_its_words(table: pd.DataFrame, trial: list[str]) -> bool:
    """Any real text has many words that it uses once, and is not begun again after another."""
    rows = table.assign(run=runs(table, [name for name in trial if name != "condition"]))
    begun = rows.iloc[firsts(rows["run"].to_numpy())].duplicated([*trial, "word"])
    if "subject" not in table and begun.any():
        return True
    return bool(rows.duplicated(["run", *trial, "word"], keep=False).mean() > 0.9)


def _tells_trials_apart(table: pd.DataFrame, name: str, place: list[str]) -> bool:
    trials = codes(table, [name, *place[:-1]]).max() + 1
    return bool(trials <= len(table) / 2 and not table.duplicated([name, *place]).any())


def with_versions_apart(table: pd.DataFrame, numbered: bool, notes: list[str]) -> pd.DataFrame:
    """Give a sentence that was changed during a study, or differs by list, its own id: `3v2`.

    Unless the words came `numbered`, a shorter version may be a trial that lost a row.
    Where trials cannot be told apart the table stays as it is, and laying it out refuses it.
    """
    rows = table.assign(word=table["word"].str.normalize("NFC"))
    if is_fixed_by(rows, "word", codes(rows, _PLACE)):
        return table
    own, stimuli = codes(rows, ["subject", *DESIGN]), codes(rows, DESIGN)
    rereads = rows.duplicated(rows.columns.intersection(["subject", *_PLACE])).groupby(own)
    restarts = (rows["zone"].groupby(own).diff() <= 0) & rereads.transform("any")
    rows["reading"] = restarts.groupby(own).cumsum()
    trials = codes(rows, ["subject", *DESIGN, "reading"])
    rows["length"] = np.bincount(trials)[trials]
    is_uneven = restarts.any() or not is_fixed_by(rows, "length", stimuli)
    if (rows["zone"][restarts] > 1).any() or (is_uneven and not numbered):
        return table
    cells = rows[["zone", "word"]].to_numpy()
    versions: dict[int, list[dict[int, str]]] = {}
    numbers = np.zeros(len(rows), np.int64)
    for trial in rows.groupby(trials).indices.values():
        words, seen = dict(cells[trial]), versions.setdefault(stimuli[trial[0]], [])
        agree = (all(other.get(at, word) == word for at, word in words.items()) for other in seen)
        number = next((number for number, same in enumerate(agree) if same), len(seen))
        seen[number : number + 1] = [words | seen[number] if number < len(seen) else words]
        numbers[trial] = number
    ids = table["item"] + [f"v{number + 1}" if number else "" for number in numbers]
    changed = ids[numbers > 0].unique()
    notes.append(
        f"{len(changed)} sentence(s) differ from what other readers saw under the same item and "
        f"condition, and are items of their own, such as {changed[0]}."
    )
    return table.assign(item=ids)
