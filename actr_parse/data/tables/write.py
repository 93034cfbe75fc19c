"""Writing tables, so that no spreadsheet runs a word as a formula."""

import csv
import io
import re
import sys
from pathlib import Path

import pandas as pd

from actr_parse.errors import InputError
from actr_parse.files import StrPath, atomic_file

# What a spreadsheet would run: not a negative number, nor a dash. Apostrophes in front count too,
# so that adding one can always be undone.
_FORMULA = re.compile(r"'* *(?!-[0-9.]+([eE][-+]?[0-9]+)?\Z|[-+]+\Z)[-+=@\t\r]")


def _guarded(cell: object) -> object:
    """A spreadsheet takes a cell that starts with an apostrophe for text."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _as_written(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(column):
        return column.map(_guarded)
    if pd.api.types.is_float_dtype(column) and column.hasnans:
        given = column.dropna()
        if ((given.abs() < 1e15) & (given == given.round())).all():
            return column.astype("Int64")  # only the gaps made floats of these ids or counts
    return column


def write_table(frame: pd.DataFrame, path: StrPath | None) -> None:
    """CSV, or TSV or xlsx by the path's suffix; without a path, CSV on standard output.

    Text that a spreadsheet would run gets an apostrophe in front, which `read_table` takes off.
    """
    suffix = Path(path or "").suffix.lower()
    if suffix != ".xlsx":
        frame = frame.rename(columns=_guarded)
        for place in range(frame.shape[1]):
            frame.isetitem(place, _as_written(frame.iloc[:, place]).array)
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows cannot spell every word
        frame.to_csv(sys.stdout, index=False, lineterminator="\n")
        return
    with atomic_file(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(frame, scratch, str(path))
        elif suffix == ".tsv":
            # Among bare cells, quote marks around a tab would be read as parts of two words.
            texts = frame.select_dtypes(exclude="number").astype(str)
            wrap = any(column.str.contains("[\t\n]").any() for _, column in texts.items())
            quoting = csv.QUOTE_NONNUMERIC if wrap else csv.QUOTE_MINIMAL
            frame.to_csv(scratch, sep="\t", index=False, lineterminator="\n", quoting=quoting)
        else:
            frame.to_csv(scratch, index=False, lineterminator="\n")


def _write_workbook(frame: pd.DataFrame, path: Path, name: str) -> None:
    from openpyxl.utils.exceptions import IllegalCharacterError

    if len(frame) >= 2**20:
        raise InputError(f"{name}: a worksheet cannot hold {len(frame):,} rows. Write CSV.")
    with path.open("wb") as stream, pd.ExcelWriter(stream, engine="openpyxl") as writer:
        try:
            frame.to_excel(writer, index=False)
        except IllegalCharacterError:
            raise InputError(f"{name}: xlsx cannot hold control characters. Write CSV.") from None
        for row in writer.book.active.iter_rows():
            for cell in row:
                if isinstance(cell.value, str):
                    cell.data_type = "s"  # or else =SUM(A1) would run as a formula
