"""The sheets of a workbook and the data frames of an R file, as cells of text."""

import warnings
import zipfile
from collections.abc import Collection, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from actr_parse.data.sources import MAX_BYTES
from actr_parse.data.tables import grids
from actr_parse.data.tables.cells import MISSING
from actr_parse.data.tables.columns import name_key
from actr_parse.errors import InputError, suggestion
from actr_parse.progress import say

Rows = list[Sequence[Any]]  # of openpyxl's cells


def _chosen(
    path: Path, found: dict[str, pd.DataFrame], expect: Collection[str], sheet: str | None
) -> list[str]:
    """The one that is asked for, or else all but those that hold only notes."""
    if sheet is not None:
        if sheet not in found:
            raise InputError(f"{path}: holds no table named '{sheet}'. {suggestion(sheet, found)}")
        return [sheet]
    scores = {name: grids.header_score(grid.iloc[0], expect) for name, grid in found.items()}
    tables = [
        name
        for name, grid in found.items()
        if scores[name] >= min(2, max(scores.values())) or ((grid != "").sum(axis=1) > 2).sum() > 1
    ]
    tables = [name for name in tables if len(found[name]) > 1] or tables[:1]
    if others := [name for name in found if name not in tables]:
        say(f"{path}: passed over {', '.join(others)}, where there is no table to read.")
    return tables


def several(path: Path, kind: str, names: Collection[str]) -> InputError:
    return InputError(
        f"{path}: holds {kind} ({', '.join(names)}). "
        "Choose one with --sheet NAME, or save it in a file of its own."
    )


def _sheet_rows(path: Path, cached: bool) -> dict[str, Rows]:
    import openpyxl

    with path.open("rb") as stream:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=cached)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state them wrongly
        return {sheet.title: list(sheet.iter_rows()) for sheet in book.worksheets}


def _read_workbook(path: Path) -> dict[str, Rows]:
    """A formula that no spreadsheet has computed is text, such as the word =SUM(A1)."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = _sheet_rows(path, cached=False)
            if any(cell.data_type == "f" for rows in book.values() for row in rows for cell in row):
                for title, rows in _sheet_rows(path, cached=True).items():
                    book[title] = [
                        [a if b.value is None else b for a, b in zip(*pair, strict=True)]
                        for pair in zip(book[title], rows, strict=True)
                    ]
    except Exception as error:  # a damaged workbook fails anywhere in zipfile, XML or openpyxl
        raise InputError(f"{path}: not a readable xlsx workbook ({error}).") from error
    return book


def _cell_text(cell: Any) -> str:
    if isinstance(cell.value, bool):
        return str(cell.value).upper()
    return "" if cell.value is None else grids.cell_text(cell.value)


def _sheet_grid(rows: Rows, expect: Collection[str]) -> pd.DataFrame:
    texts = [list(map(_cell_text, row)) for row in rows]
    filled = [place for place, row in enumerate(texts[: grids.MAX_TITLE_LINES]) if any(row)]
    top = max(filled, key=lambda place: grids.header_score(texts[place], expect), default=0)
    grid = pd.DataFrame(dict(enumerate(zip_longest(*texts[top:], fillvalue=""))), dtype=str)
    return grid.set_axis(range(top + 1, top + 1 + len(grid)))


def _check_words(rows: Rows, grid: pd.DataFrame, expect: Collection[str], source: str) -> None:
    """Among words, a spreadsheet stores 3% as 0.03 and 1/2 as a date, and shows them otherwise."""
    for place, name in enumerate(grid.iloc[0]):
        if name_key(name) not in expect:
            continue
        cells = [row[place] for row in rows[grid.index[0] :] if place < len(row)]
        cells = [cell for cell in cells if cell.value not in (None, *MISSING)]
        words = sum(cell.data_type == "s" and any(map(str.isalpha, cell.value)) for cell in cells)
        for cell in cells if words >= len(cells) / 4 else ():
            formatted = cell.data_type == "n" and cell.number_format not in ("General", "@", "0")
            if formatted or cell.data_type in ("d", "e"):
                raise InputError(
                    f"{source}, cell {cell.coordinate}: the spreadsheet has stored this '{name}' "
                    f"as {cell.value}, not as it was typed. Format the column as text and type it "
                    "again, or save the sheet as CSV."
                )


def workbook_grids(
    path: Path, expect: Collection[str], sheet: str | None
) -> dict[str, pd.DataFrame]:
    """The sheets to read, by name, each from its header down."""
    book = _read_workbook(path)
    found = {title: _sheet_grid(rows, expect) for title, rows in book.items()}
    found = {title: grid for title, grid in found.items() if (grid != "").any(axis=None)}
    if not found:
        raise InputError(f"{path}: the workbook is empty.")
    found = {title: found[title] for title in _chosen(path, found, expect, sheet)}
    for title, grid in found.items():
        _check_words(book[title], grid, expect, f"{path}, sheet '{title}'")
    return found


def r_grid(
    path: Path, expect: Collection[str], sheet: str | None, encoding: str | None
) -> pd.DataFrame:
    """The data frame in an .rds or .rda file. `encoding` is for strings that R left unmarked."""
    import rdata

    try:
        with warnings.catch_warnings(action="ignore"):  # about classes such as tibble
            saved = rdata.read_rda(path, default_encoding=encoding)  # this reads both formats
    except Exception as error:  # rdata raises whatever a damaged file runs it into
        raise InputError(f"{path}: not a readable R data file ({error}).") from error
    objects = saved if isinstance(saved, dict) else {path.stem: saved}
    found = {
        str(name): grids.frame_grid(item)
        for name, item in objects.items()
        if isinstance(item, pd.DataFrame) and len(item.columns)
    }
    if not found:
        raise InputError(f"{path}: holds no data frame. Save the one to use with saveRDS().")
    name, *others = _chosen(path, found, expect, sheet)
    if others:
        raise several(path, "several data frames", found)
    return found[name]
