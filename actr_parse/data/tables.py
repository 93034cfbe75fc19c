"""Reading and writing tables, without ever taking a word for a number or a missing value."""

import io
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from actr_parse.data import grids
from actr_parse.data.grids import name_key
from actr_parse.errors import InputError
from actr_parse.files import StrPath, atomic_file, read_text

WORKBOOKS = (".xlsx", ".xlsm")
R_FILES = (".rds", ".rda", ".rdata")
_NOT_AVAILABLE = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan")
MISSING = (*_NOT_AVAILABLE, "NULL", "null", "None", ".", "-")
_PLAIN_NUMBER = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"


def source_name(source: object) -> str:
    """What a message calls the source."""
    return str(source) if isinstance(source, str | Path) else "the table"


def check_file(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if size > grids.MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {grids.MAX_BYTES:,} bytes.")
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".doc", ".docx", ".rtf", ".pdf"):
        raise InputError(f"{path}: cannot read this format. Save it as xlsx, CSV or plain text.")


def file_text(path: Path) -> str:
    check_file(path)
    content = read_text(path)
    if "\0" in content:
        line = content.count("\n", 0, content.index("\0")) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.")
    return content


def read_table(
    source: StrPath | pd.DataFrame, expect: Iterable[str] = (), respell: bool = True
) -> pd.DataFrame:
    """A CSV, TSV, xlsx or R table with every cell as text, indexed by line number.

    `expect` names columns that the table may have. They mark the header, below any title, and
    match in any letter case; with `respell`, the columns take their spelling. Empty rows are
    skipped, and an empty cell is "".
    """
    names = list(expect)
    spellings = names if respell else []
    if isinstance(source, pd.DataFrame):
        return _tidy(grids.frame_grid(source), spellings, source_name(source))
    path = Path(source)
    if path.suffix.lower() not in WORKBOOKS + R_FILES:
        return parse_table(file_text(path), names, str(path), respell)
    check_file(path)
    reader = grids.workbook_grid if path.suffix.lower() in WORKBOOKS else grids.r_grid
    return _tidy(reader(path, set(map(name_key, names))), spellings, str(path))


def parse_table(content: str, expect: Collection[str], source: str, respell: bool) -> pd.DataFrame:
    """`read_table` for delimited text that has been read already."""
    grid = grids.delimited_grid(content, set(map(name_key, expect)), source)
    return _tidy(grid, expect if respell else (), source)


def _tidy(grid: pd.DataFrame, expect: Collection[str], source: str) -> pd.DataFrame:
    if grid.empty:
        raise InputError(f"{source}: the table is empty.")
    grid = pd.DataFrame({place: column.str.strip() for place, column in grid.items()})
    header, cells = grid.iloc[0], grid.iloc[1:]
    # Files joined end to end repeat their header.
    repeated = (cells == header).all(axis=1) & (len(header) > 1)
    cells = cells[(cells != "").any(axis=1) & ~repeated]
    if cells.empty:
        raise InputError(f"{source}: the table has no rows below its header.")
    spelling = {name_key(name): name for name in reversed(list(expect))}
    names = {}
    for place, name in header[header != ""].items():
        wanted = spelling.get(name_key(name), name)
        names[place] = name if name in expect or wanted in header.to_numpy() else wanted
    table = cells[list(names)].set_axis(list(names.values()), axis=1)
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{source}, line {grid.index[0]}: two columns are named '{twice}'.")
    return table


def require(table: pd.DataFrame, names: Iterable[str], source: object) -> None:
    if absent := [f"'{name}'" for name in names if name not in table.columns]:
        raise InputError(
            f"{source_name(source)}: no column named {' or '.join(absent)}. "
            f"Its columns are: {', '.join(table.columns)[:400]}."
        )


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


def _without_grouping(texts: pd.Series, whole: bool) -> pd.Series:
    """Numbers with a point for decimals and no mark for thousands. Unclear commas stay."""
    texts = texts.str.replace("(\\d)[ '\u00a0\u202f](\\d{3})", r"\1\2", regex=True)
    for mark, other in (",.", ".,"):
        marked = texts.str.contains(mark, regex=False)
        groups = rf"-?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d+)?"
        if not marked.any() or not texts[marked].str.fullmatch(groups).all():
            continue
        # Among 350 and 420, the 1.100 is no fraction.
        leading = pd.to_numeric(texts.str.extract(r"^(\d+)")[0].astype(object))
        among_hundreds = leading[marked].max() < 100 <= leading[~marked].median()
        if (
            among_hundreds
            or texts.str.contains(other, regex=False).any()
            or (whole and mark == ",")
        ):
            return texts.str.replace(mark, "").str.replace(other, ".")
        if mark == ",":
            return texts
    return texts.str.replace(r"^(-?\d*),(\d+([eE][-+]?\d+)?)$", r"\1.\2", regex=True)


def numbers(table: pd.DataFrame, column: str, source: object, whole: bool = False) -> pd.Series:
    """A column as floats, NaN where missing. With `whole`, as integers, none missing."""
    cells = table[column]
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct, dtype=str)
    missing = texts.isin(MISSING).to_numpy()
    texts = _without_grouping(texts.mask(missing, ""), whole)
    unclear = texts.str.contains(",", regex=False).to_numpy()
    cause = f"in '{column}', the comma of {{}} may mark decimals or thousands. Remove it."
    refuse_rows(unclear[codes], cells, source, cause)
    values = pd.to_numeric(texts.mask(missing), errors="coerce").to_numpy(float)
    bad = ~np.isfinite(values) & ~missing
    if whole:
        bad = ~(np.abs(values) < 1e15) | (values != np.round(values))
    kind = "a whole number" if whole else "a number"
    refuse_rows(bad[codes], cells, source, f"'{column}' must be {kind}, not {{}}.")
    return pd.Series(values[codes], index=table.index, dtype="int64" if whole else float)


def is_mostly_numbers(cells: pd.Series) -> bool:
    """One bad cell must not turn a column of numbers into one of labels, which goes unchecked."""
    return bool(cells.str.fullmatch(r"[-+.,\deE]*\d").mean() > 0.5)


def identifiers(cells: pd.Series) -> pd.Series:
    """Integers if every cell is plainly one; 007 and 1.10 are names, and stay text."""
    plain = pd.Series(cells.unique(), dtype=str).str.fullmatch(r"0|[1-9][0-9]{0,14}").all()
    return cells.astype("int64") if plain else cells


def typed(cells: pd.Series) -> pd.Series:
    """Numbers if the column holds only plain numbers and missing values, else its text."""
    given = ~cells.isin(_NOT_AVAILABLE)
    texts = cells.str.replace(r"^(-?\d+),(\d{1,2}|\d{4,})$", r"\1.\2", regex=True)
    if given.any() and texts[given].str.fullmatch(_PLAIN_NUMBER).all():
        return pd.to_numeric(texts.where(given).astype(object))
    return cells


def write_table(frame: pd.DataFrame, path: StrPath | None) -> None:
    """CSV, or TSV or xlsx by the path's suffix; without a path, CSV on standard output."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows cannot spell every word
        frame.to_csv(sys.stdout, index=False, lineterminator="\n")
        return
    suffix = Path(path).suffix.lower()
    with atomic_file(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(frame, scratch, str(path))
        else:
            separator = "\t" if suffix == ".tsv" else ","
            frame.to_csv(scratch, sep=separator, index=False, lineterminator="\n")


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
