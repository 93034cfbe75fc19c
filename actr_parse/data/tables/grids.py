"""Cells of text out of delimited files and DataFrames, from the header row down."""

import csv
import io
import re
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from actr_parse.data.tables.columns import name_key
from actr_parse.errors import InputError

MAX_COLUMNS = 2_000
MAX_TITLE_LINES = 30
SEPARATORS = ("\t", ",", ";", "|", " ")
_NUMBER = re.compile(r"-?\d+(\.\d*)?")


def header_score(cells: Iterable[object], expect: Collection[str]) -> int:
    """How many expected names (as keys) a row holds. A row with a number in it is data."""
    texts = [str(cell).strip() for cell in cells]
    if any(_NUMBER.fullmatch(text) for text in texts[:3]):
        return 0
    return len({name_key(text) for text in texts}.intersection(expect))


def _split(line: str, separator: str) -> list[str]:
    line = line[:100_000].partition("\n")[0].replace("\r", " ").strip(" ")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _is_row_below(header: list[str], cells: list[str]) -> bool:
    return len(cells) - len(header) in (0, 1) and any(map(_NUMBER.fullmatch, cells))


def find_header(content: str, expect: Collection[str]) -> tuple[int, str, list[str]]:
    """The header's line (from 0), separator and cells: the split that gives most known names."""
    best: tuple[tuple[int, ...], int, str, list[str]] = ((-1,), 0, ",", [])
    lines = content[:1_000_000].split("\n", MAX_TITLE_LINES)
    for place, (line, below) in enumerate(pairwise([*lines, ""][: MAX_TITLE_LINES + 1])):
        for separator in SEPARATORS if line.strip("\n\t,; ") else ():
            cells = _split(line, separator)
            score = header_score(cells, expect)
            if separator == " " and (score < 3 or not _is_row_below(cells, _split(below, " "))):
                continue  # a title or a sentence may well hold a word such as "item"
            rank = (score, len(cells) > 1, -place, len(cells))
            if rank > best[0]:
                best = (rank, place, separator, cells)
    return best[1:]


def _is_quoted(body: str, separator: str) -> bool:
    """Whether quote marks wrap cells. Tab-separated corpora leave them bare, as parts of words."""
    if separator in ",;" or '"' in body.partition("\n")[0]:
        return True
    inside = rf"[^{separator}\n]"
    cells = re.findall(rf'(?<!{inside}){inside}*[",]{inside}*', body) if '"' in body else []
    wrapped = [bool(re.fullmatch(r'"(?:[^"]|"")*"', cell)) for cell in cells]
    if not all(whole for cell, whole in zip(cells, wrapped, strict=True) if '"' in cell):
        return False
    # Writers double a quote mark inside a cell; Excel also wraps each cell that has a comma.
    return any('""' in cell for cell in cells) or all(
        whole and "," in cell for cell, whole in zip(cells, wrapped, strict=True)
    )


def _check_quotes(body: str, separator: str, width: int, skipped: int, source: str) -> None:
    """pandas would drop a stray quote mark, or swallow the rows up to the next one."""
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    line = 0
    try:
        for cells in reader:
            if reader.line_num > line + 1 and any(
                "\n" in cell and cell.count(separator) >= max(width - 1, 1) for cell in cells
            ):
                raise csv.Error
            line = reader.line_num
    except csv.Error:
        raise InputError(
            f"{source}, line {skipped + line + 1}: a quote mark opens a cell and does not close "
            f"it (a cell may have {csv.field_size_limit():,} characters). "
            'Wrap the cell in quote marks and double those inside, as in """Stop!""".'
        ) from None


def _check_cuts(
    body: str, separator: str, grid: pd.DataFrame, expect: Collection[str], source: str
) -> None:
    """A bare comma in a sentence or after a word need not make its row wider than the header."""
    header = next(csv.reader([body.partition("\n")[0]], delimiter=separator))
    known = [place for place, name in enumerate(header) if name_key(name) in expect]
    last = len(header) - 1
    joints = {}  # for a column, how its cell and the next one meet where it has been cut
    if re.search(rf"{separator}( |\d{{3}} )", body):
        for place in known:
            if (
                place < last
                and header[place + 1][:1] != " "
                and grid[place].str.contains(" ").any()
            ):
                joints[place] = r"[\w)'’”]\n +[^\W\d]\S*( |[.?!]$)|\d\n\d{3} \w"
    # Some programs end every row with a separator.
    if last in known and f"{separator}\n" in body + "\n":
        rows = filter(None, body.split("\n")[1:])
        if not all(row.endswith(separator) for row in rows):
            joints[last] = r"[^\W\d]\n$"
    reader = csv.reader(io.StringIO(body), delimiter=separator)
    for cells in reader if joints else ():
        for place, joint in joints.items():
            if place + 1 < len(cells) and re.match(
                joint, f"{cells[place][-1:]}\n{cells[place + 1]}"
            ):
                raise InputError(
                    f"{source}, line {grid.index[0] + reader.line_num - 1}: "
                    f"'{header[place].strip()}' seems to be cut at the {separator!r} after "
                    f"{cells[place][-40:]!r}. A cell that holds one needs quote marks around it."
                )


def delimited_grid(content: str, expect: Collection[str], source: str) -> pd.DataFrame:
    skipped, separator, header = find_header(content, expect)
    if not header:
        raise InputError(f"{source}: the file is empty.")
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{source}: more than {MAX_COLUMNS:,} columns.")
    body = content.split("\n", skipped)[-1]
    if separator in "\t " and body.startswith('"'):
        body = body.replace('\\"', '""')  # R's write.table escapes a quote mark so
    quoted = _is_quoted(body, separator)
    if quoted and '"' in body:
        _check_quotes(body, separator, len(header), skipped, source)
    spare = 8  # room for stray separators at the ends of lines
    try:
        grid = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(len(header) + spare),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator in ",;",
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        )
    except pd.errors.ParserError as error:
        line = re.search(r"line (\d+)", str(error))
        raise _too_wide(source, skipped + int(line[1] if line else 1), separator) from None
    grid.index = pd.RangeIndex(skipped + 1, skipped + 1 + len(grid))
    beyond = (grid.iloc[:, len(header) :] != "").any(axis=1)
    if beyond.any():
        names = grid[0].iloc[1:][grid[0].iloc[1:] != ""]
        # Without quote marks, only a table of words cannot be one of cut sentences.
        is_from_r = body[0] == '"' or (separator in "\t " and "word" in map(name_key, header))
        if not (is_from_r and names.is_unique and beyond[beyond].index.equals(names.index)):
            raise _too_wide(source, beyond.idxmax(), separator)
        # R's write.table puts row names first, and gives them no header cell.
        grid.iloc[0, 1 : len(header) + 1] = grid.iloc[0, : len(header)].to_numpy()
        return grid.iloc[:, 1 : len(header) + 1]
    if separator in ",;":
        _check_cuts(body, separator, grid, expect, source)
    return grid.iloc[:, : len(header)]


def _too_wide(source: str, line: int, separator: str) -> InputError:
    return InputError(
        f"{source}, line {line}: more cells than the header has. "
        f"A cell that holds {separator!r} needs quote marks around it."
    )


def cell_text(value: Any) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def frame_grid(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame as text, its rows numbered from 1. Named index levels count as columns."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    columns = []
    for name, column in frame.items():
        try:
            codes, values = pd.factorize(column)
        except TypeError:  # cells that are lists
            codes, values = pd.factorize(column.map(str))
        texts = np.array([*map(cell_text, values), "", str(name)], dtype=object)
        columns.append(texts[np.r_[len(values) + 1, np.where(codes < 0, len(values), codes)]])
    return pd.DataFrame(dict(enumerate(columns)), dtype=str)
