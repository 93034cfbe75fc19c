"""A table from a file or a DataFrame, with every cell as text."""

from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd

from actr_parse.data.sources import (
    R_FILES,
    check_file,
    file_text,
    has_sheets,
    refuse_sheet,
    source_name,
)
from actr_parse.data.tables import grids, sheets
from actr_parse.data.tables.columns import SHEET, name_key, require
from actr_parse.data.tables.write import unguarded
from actr_parse.errors import InputError
from actr_parse.files import StrPath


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
    if not has_sheets(path):
        return parse_table(file_text(path, encoding), names, str(path), respell)
    check_file(path)
    keys = set(map(name_key, names))
    if path.suffix.lower() in R_FILES:
        return _tidy(sheets.r_grid(path, keys, sheet, encoding), spellings, str(path))
    found = sheets.workbook_grids(path, keys, sheet).items()
    parts = {title: _tidy(grid, spellings, f"{path}, sheet '{title}'") for title, grid in found}
    return _stacked(parts, path)


def read_columns(path: Path, *names: str) -> pd.DataFrame:
    """Only these columns, which the table must have."""
    table = read_table(path, names)
    require(table, names, path)
    return table[list(names)]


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
            table[name] = table[name].map(unguarded)
    return table.rename(columns=unguarded)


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
