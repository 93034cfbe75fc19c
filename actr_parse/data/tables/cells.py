"""What a column of text cells holds: numbers, ids or labels."""

import re
from typing import NoReturn

import numpy as np
import pandas as pd

from actr_parse.data.sources import source_name
from actr_parse.errors import InputError

NOT_AVAILABLE = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan")
MISSING = (*NOT_AVAILABLE, "NULL", "null", "None", ".", "-")
_PLAIN_NUMBER = r"[-+]?(?:0|[1-9][0-9]{0,14})?(?:\.[0-9]+|(?<=[0-9]))(?:[eE][-+]?[0-9]+)?"
_TO_ASCII = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")


def refuse_row(cells: pd.Series, row: int, source: object, cause: str) -> NoReturn:
    """Raise with the row's file and line. `cause` may hold {} for its cell."""
    line = cells.index[row]
    # Rows gathered from several files are indexed by file and line.
    file, line = line if isinstance(line, tuple) else (source_name(source), line)
    cell = repr(str(cells.iloc[row])[:60])
    raise InputError(f"{file}, line {line}: {cause.replace('{}', cell, 1)}")


def refuse_rows(bad: pd.Series | np.ndarray, cells: pd.Series, source: object, cause: str) -> None:
    if bad.any():
        refuse_row(cells, int(bad.argmax()), source, cause)


def _plain_numbers(texts: pd.Series, whole: bool = False) -> tuple[pd.Series, pd.Series]:
    """Numbers with a point for decimals and no mark for thousands, and which ones are unclear."""
    texts = texts.str.translate(_TO_ASCII)
    texts = texts.str.replace("(?<=[0-9])[ '’\u00a0\u202f](?=[0-9]{3})", "", regex=True)
    none = pd.Series(False, texts.index)
    for mark, other in (",.", ".,"):
        marked = texts.str.contains(mark, regex=False)
        groups = rf"-?[1-9][0-9]{{0,2}}([{mark}][0-9]{{3}})+([{other}][0-9]+)?"
        if not marked.any() or not texts[marked].str.fullmatch(groups).all():
            continue
        if texts.str.contains(rf"[{other}]|[{mark}].*[{mark}]").any() or (whole and mark == ","):
            return texts.str.replace(mark, "").str.replace(other, "."), none
        # Among 350 and 420, one 1.100 may be either. Several are thousands, if no 1200 is bare.
        leading = pd.to_numeric(texts.str.extract(r"^([0-9]{1,15})")[0].astype(object))
        among_hundreds = leading[marked].max() < 100 <= leading[~marked].median()
        if among_hundreds and texts[marked].nunique() > 2 and leading.max() < 1000:
            return texts.str.replace(mark, ""), none
        if among_hundreds or mark == ",":
            return texts, marked
    return texts.str.replace(r"^([-+]?[0-9]*),([0-9]+([eE].*)?)$", r"\1.\2", regex=True), none


def numbers(table: pd.DataFrame, column: str, source: object, whole: bool = False) -> pd.Series:
    """A column as floats, NaN where missing. With `whole`, as integers, none missing."""
    cells = table[column]
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct, dtype=str)
    missing = texts.isin(MISSING).to_numpy()
    texts, unclear = _plain_numbers(texts.mask(missing, ""), whole)
    cause = (
        f"in '{column}', the mark in {{}} may stand for decimals or thousands. "
        "Write thousands without a mark, and decimals with more or fewer than three places."
    )
    refuse_rows(unclear.to_numpy()[codes], cells, source, cause)
    values = pd.to_numeric(texts.mask(missing), errors="coerce").to_numpy(float)
    bad = ~np.isfinite(values) & ~missing
    if whole:
        bad = ~(np.abs(values) < 1e15) | (values != np.round(values))
    kind = "a whole number" if whole else "a number"
    refuse_rows(bad[codes], cells, source, f"'{column}' must be {kind}, not {{}}.")
    return pd.Series(values[codes], index=table.index, dtype="int64" if whole else float)


def is_mostly_numbers(cells: pd.Series) -> bool:
    """One bad cell must not turn a column of numbers into one of labels, which goes unchecked."""
    return bool(cells.str.translate(_TO_ASCII).str.fullmatch(r"[-+.,\deE]*\d").mean() > 0.5)


def whole_ids(cells: pd.Series) -> pd.Series:
    """Ids without the .0 that they gain in a column of floats, unless some are such as 1.1."""
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct, dtype=str).str.translate(_TO_ASCII)
    if texts.str.fullmatch(r"[0-9]+[.,][0-9]*[1-9][0-9]*").any():
        return cells
    whole = texts.str.extract(r"^([0-9]+)(?:[.,]0{1,2})?$")[0].fillna(pd.Series(distinct))
    return pd.Series(whole.array.take(codes, allow_fill=True), cells.index, str, cells.name)


def identifiers(cells: pd.Series) -> pd.Series:
    """Integers if every cell is plainly one; 007 and 1.10 are names, and stay text."""
    cells = whole_ids(cells)
    plain = pd.Series(cells.unique(), dtype=str).str.fullmatch(r"0|[1-9][0-9]{0,14}").all()
    return cells.astype("int64") if plain else cells


def typed(cells: pd.Series) -> pd.Series:
    """Numbers if the column holds only plain numbers and missing values, else its text."""
    given = ~cells.isin(NOT_AVAILABLE)
    if not given.any() or not cells[given].str.contains(r"\d").all():
        return cells
    texts, unclear = _plain_numbers(cells.where(given, ""))
    if unclear.any() or not texts[given].str.fullmatch(_PLAIN_NUMBER).all():
        return cells
    return pd.to_numeric(
        texts.str.replace(r"^([-+]?[0-9]+)\.0$", r"\1", regex=True).where(given).astype(object)
    )


def check_surprisal(values: pd.Series, source: object) -> None:
    """`surprisal` is never negative. A column such as `surprisal_z` may be, but not throughout."""
    name = re.sub(r"[\W_]+", "", str(values.name).lower())
    if "surp" in name and pd.api.types.is_numeric_dtype(values):
        negative = values < -1e-3  # less may be rounding
        if name == "surprisal" or not (values > 0).any():
            cause = (
                f"'{values.name}' is {{}}, but surprisal is never negative. If these are log "
                "probabilities, change their sign and give them in bits; if they are centred, "
                "give the raw values or rename the column."
            )
            refuse_rows(negative, values, source, cause)
