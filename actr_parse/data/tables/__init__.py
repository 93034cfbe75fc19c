"""Reading and writing tables, without ever taking a word for a number or a missing value."""

import csv
import io
import re
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from actr_parse.data.tables import grids, sheets
from actr_parse.data.tables.grids import name_key
from actr_parse.errors import InputError
from actr_parse.files import StrPath, atomic_file, read_text

WORKBOOKS = (".xlsx", ".xlsm")
R_FILES = (".rds", ".rda", ".rdata")
SHEET = "sheet"  # the column that tells stacked sheets apart
MISSING = grids.MISSING
_PLAIN_NUMBER = r"[-+]?(?:0|[1-9][0-9]{0,14})?(?:\.[0-9]+|(?<=[0-9]))(?:[eE][-+]?[0-9]+)?"
_TO_ASCII = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")
# What a spreadsheet would run: not a negative number, nor a dash. Apostrophes in front count too,
# so that adding one can always be undone.
_FORMULA = re.compile(r"'* *(?!-[0-9.]+([eE][-+]?[0-9]+)?\Z|[-+]+\Z)[-+=@\t\r]")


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


def file_text(path: Path, encoding: str | None = None) -> str:
    check_file(path)
    return read_text(path, encoding).replace("\n\ufeff", "\n")  # joined files have a mark each


def refuse_sheet(source: object, sheet: str | None) -> None:
    if sheet is not None and Path(source_name(source)).suffix.lower() not in WORKBOOKS + R_FILES:
        raise InputError(f"--sheet {sheet}: only a workbook or an R file has tables to choose.")


def read_table(
    source: StrPath | pd.DataFrame,
    expect: Iterable[str] = (),
    respell: bool = True,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """A CSV, TSV, xlsx or R table with every cell as text, indexed by line number.

    `expect` names columns that the table may have. They mark the header, below any title, and
    match in any letter case; with `respell`, the columns take their spelling. Empty rows are
    skipped, and an empty cell is "". `sheet` chooses a workbook's sheet or an R file's data
    frame. Without it, sheets with the same columns are stacked, and the column `sheet` names them.
    """
    names = list(expect)
    spellings = names if respell else []
    refuse_sheet(source, sheet)
    if isinstance(source, pd.DataFrame):
        return _tidy(grids.frame_grid(source), spellings, source_name(source))
    path = Path(source)
    if path.suffix.lower() not in WORKBOOKS + R_FILES:
        return parse_table(file_text(path, encoding), names, str(path), respell)
    check_file(path)
    keys = set(map(name_key, names))
    if path.suffix.lower() in R_FILES:
        return _tidy(sheets.r_grid(path, keys, sheet, encoding), spellings, str(path))
    found = sheets.workbook_grids(path, keys, sheet).items()
    parts = {title: _tidy(grid, spellings, f"{path}, sheet '{title}'") for title, grid in found}
    return _stacked(parts, path)


def _stacked(parts: dict[str, pd.DataFrame], path: Path) -> pd.DataFrame:
    first, *others = parts.values()
    if not others:
        return first
    if any(sorted(map(name_key, part)) != sorted(map(name_key, first)) for part in others):
        raise sheets.several(path, "sheets with different columns", parts)
    spelling = {name_key(name): name for name in first}
    stack = []
    for title, part in parts.items():
        names = {name: spelling[name_key(name)] for name in part if name not in first}
        lines = [f"{line} of sheet '{title}'" for line in part.index]
        stack.append(part.rename(columns=names).set_axis(lines).assign(**{SHEET: title}))
    return pd.concat(stack)


def parse_table(content: str, expect: Collection[str], source: str, respell: bool) -> pd.DataFrame:
    """`read_table` for delimited text that has been read already."""
    grid = grids.delimited_grid(content, set(map(name_key, expect)), source)
    table = _tidy(grid, expect if respell else (), source)
    for name in table if "'" in content else ():
        if table[name].str.startswith("'").any():
            table[name] = table[name].map(_unguarded)
    return table.rename(columns=_unguarded)


def _guarded(cell: object) -> object:
    """A spreadsheet takes a cell that starts with an apostrophe for text."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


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
    given = ~cells.isin(grids.NOT_AVAILABLE)
    if not given.any() or not cells[given].str.contains(r"\d").all():
        return cells
    texts, unclear = _plain_numbers(cells.where(given, ""))
    if unclear.any() or not texts[given].str.fullmatch(_PLAIN_NUMBER).all():
        return cells
    return pd.to_numeric(
        texts.str.replace(r"^([-+]?[0-9]+)\.0$", r"\1", regex=True).where(given).astype(object)
    )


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
