"""Raw results of Linger, Ibex and PCIbex as tables of text cells, indexed by line.

Rows that answer a question have the zone `?`, as in Linger, and `correct` where it is known.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping

import pandas as pd

from actr_parse.data.tables.columns import RESHAPE, name_key
from actr_parse.errors import InputError

QUESTION = "?"
_COLUMNS = ["subject", "experiment", "item", "condition", "zone", "word", "rt", "correct"]

_LINGER_ROW = re.compile(r"^\s*(?:\S+[ \t]+){4}(?:\d+|\?)[ \t]+\S.*[ \t]\d[\d.,]*\s*$")
_SPREADSHEET_ERROR = re.compile(r'"?#([A-Z/0]+[!?]|N/[AV]|NV)"?([,;\t]|$| \S+ \d)')
_IBEX_ROW = re.compile(r'^"?(?:[\d.]+|\d[.,]\d+E\+\d+)"?([,;\t]) ?"?[0-9a-f]{32}"?\1', re.MULTILINE)
_IBEX_COMMENT = re.compile(r'"?#\s*(?:Line (\d{1,3}):|(?:Col\. )?(\d{1,3})[.:] (.*))?')
_IBEX_ESCAPE = re.compile("%(2C|0A|25)")
_IBEX_FIXED = 7  # time received, address hash, controller, item, element, type, group
_DASHED = ["wordnumber", "word", "readingtime", "newline", "sentenceorsentencemd5"]
_PENN = ["pennelementtype", "pennelementname", "parameter", "value", "eventtime"]
_NOT_LOGGED = ("", "NULL", "undefined")
_LOGGED: dict[str, tuple[str, ...]] = {
    "subject": (),
    "item": ("item", "itemid", "itemnumber", "itemno"),
    "condition": ("condition", "cond"),
}


def is_linger(content: str) -> bool:
    """Its first lines are rows of `subject experiment item condition position word region ms`."""
    lines = [line for line in content[:5_000].split("\n") if line.strip()][:12]
    fits = [len(line) < 500 and bool(_LINGER_ROW.match(line)) for line in lines]
    has_header = bool(lines) and {"word", "item"} <= set(map(name_key, lines[0].split()))
    starts = any(line.split()[4:5] == ["0"] for line in lines)
    return starts and not has_header and sum(fits) > len(lines) / 2


def is_ibex(content: str) -> bool:
    """It has Ibex's comments, or starts with a time and a hash where a table has its header."""
    head = content[:100_000]
    return bool(
        re.search("# (Columns|The lines) below this", head) or _IBEX_ROW.match(head.lstrip())
    )


def _refuse_spreadsheet_error(line: str, source: str, number: int) -> None:
    """Such a row starts as a comment does."""
    if error := _SPREADSHEET_ERROR.match(line.strip()):
        raise InputError(
            f"{source}, line {number}: the row starts with #{error[1]}, an error that a "
            "spreadsheet wrote over its first cell. Restore the cell, or use the original file."
        )


def _table(rows: dict[int, list[str]], source: str) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), list(rows), _COLUMNS, dtype=str)
    if (table["zone"] == QUESTION).all():
        raise InputError(f"{source}: holds no self-paced reading times.")
    return table


def read_linger(content: str, source: str) -> pd.DataFrame:
    """Some versions of Linger write no region, and so have 7 fields."""
    lines = {}
    for number, line in enumerate(content.split("\n"), 1):
        if line.lstrip().startswith("#"):
            _refuse_spreadsheet_error(line, source, number)
        elif line.strip():
            lines[number] = line.split()
    widths = Counter(len(fields) for fields in lines.values() if fields[4:5] != [QUESTION])
    width = 7 if widths[7] > widths.total() / 2 else 8
    rows = {}
    for number, fields in lines.items():
        # A region may hold spaces, but then not every row has as many.
        if len(fields) < width or (len(widths) == 1 and min(widths) > 8 and len(lines) > 3):
            raise InputError(
                f"{source}, line {number}: a Linger row has {width} fields (subject, experiment, "
                f"item, condition, position, word, {'region, ' * (width == 8)}time), "
                f"and this has {len(fields)}."
            )
        subject, experiment, item, condition, zone, *words, rt = fields
        condition = "" if condition == "-" else condition
        correct = words[-1] if zone == QUESTION and words[-1] in ("0", "1") else ""
        word = " ".join(words if width == 7 else words[:-1])
        rows[number] = [subject, experiment, item, condition, zone, word, rt, correct]
    return _table(rows, source)


def _ibex_fields(line: str, separator: str) -> list[str]:
    """Ibex leaves quote marks bare and escapes commas; a spreadsheet wraps and pads the cells."""
    fields = line.split(separator)
    if line.startswith('"') or '""' in line:
        fields = next(csv.reader([line[:100_000]], delimiter=separator))
    if "%" in line:
        fields = [_IBEX_ESCAPE.sub(lambda code: chr(int(code[1], 16)), cell) for cell in fields]
    fields = list(map(str.strip, fields))
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _unlabelled_names(fields: list[str]) -> list[str]:
    """The standard columns, for results whose comments have been removed."""
    names = [""] * _IBEX_FIXED
    if fields[2:3] == ["DashedSentence"]:
        return names + _DASHED
    if fields[_IBEX_FIXED : _IBEX_FIXED + 1] == ["Controller-DashedSentence"]:
        logged = len(fields) - _IBEX_FIXED - len(_PENN) - 4
        return [*names, *_PENN, *[""] * logged, *_DASHED[2:], "comments"]
    return names


def _ibex_records(content: str, source: str) -> Iterator[tuple[int, list[str], dict[str, str]]]:
    """Each row's line, its fixed fields, and its other fields by the names above it.

    A comment block names the columns of the next row, or of each row of a repeating group.
    PCIbex may list only the columns that changed.
    """
    first = _IBEX_ROW.search(content)
    separator = first[1] if first else ","
    formats: list[list[str]] = [[]]
    turn = 0
    started = False  # a title may stand above the first row
    for number, line in enumerate(content.split("\n"), 1):
        if comment := _IBEX_COMMENT.match(line.strip()):
            _refuse_spreadsheet_error(line, source, number)
            in_group, column, name = comment.groups()
            if in_group:
                formats = [*formats, []] if int(in_group) > 1 else [[]]
            elif column:
                earlier = formats[-1] + [""] * int(column)
                formats[-1] = [*earlier[: int(column) - 1], name_key(name)]
            elif "Columns below" in line:
                formats = formats[-1:]
            turn = 0 if in_group or column else turn
        elif len(fields := _ibex_fields(line, separator)) > (0 if started else _IBEX_FIXED):
            started = True
            names = formats[turn % len(formats)] or _unlabelled_names(fields)
            turn += 1
            if not _fits(fields, names):
                raise InputError(
                    f"{source}, line {number}: {len(fields)} fields do not fit the columns that "
                    "the comments above name. Is the file cut short, or edited?"
                )
            if re.fullmatch(r"\d[.,]\d+E\+\d+|\D*", fields[0]):
                raise InputError(
                    f"{source}, line {number}: a spreadsheet has rounded or lost the time of "
                    f"receipt ({fields[0][:40]!r}), which tells readers apart. Use the original."
                )
            named = dict(zip(names[_IBEX_FIXED:], fields[_IBEX_FIXED:], strict=False))
            yield number, fields[:_IBEX_FIXED], named


def _fits(fields: list[str], names: list[str]) -> bool:
    """A reading time must be followed by its Newline? column, or the row has slipped or is cut."""
    if len(fields) <= _IBEX_FIXED:
        return len(fields) == _IBEX_FIXED and "readingtime" not in names
    if "readingtime" not in names or not _is_dashed(fields[2], fields[_IBEX_FIXED]):
        return True
    after = fields[names.index("readingtime") + 1 :]
    return "newline" not in names or (
        bool(after) and after[0].lower() in ("true", "false", "1", "0")
    )


def _is_dashed(controller: str, element_type: str) -> bool:
    return controller != "PennController" or element_type.startswith("Controller-")


def _logged(named: dict[str, str], names: tuple[str, ...], otherwise: str) -> str:
    values = (named.get(name, "") for name in names)
    return next((value for value in values if value not in _NOT_LOGGED), otherwise)


def read_ibex(content: str, source: str, columns: Mapping[str, str]) -> pd.DataFrame:
    """A reader is an address and a time of receipt, since a lab's computers share an address.

    Ibex's group is the experimental item. Its item number is only a place in the list, and stands
    in for trials that have no group.
    """
    logged = _LOGGED | {ours: (name_key(theirs),) for ours, theirs in columns.items()}
    unseen = {name_key(theirs): theirs for theirs in columns.values()}
    rows = {}
    trial = screen = None
    offset = last = 0
    unnamed, logs_keys = [], False
    for number, fixed, named in _ibex_records(content, source):
        received, address, controller, item, element, label, group = fixed
        unseen = {key: name for key, name in unseen.items() if key not in named}
        subject = _logged(named, logged["subject"], f"{received} {address}")
        condition = _logged(named, logged["condition"], label)
        own_item, experiment = _logged(named, logged["item"], ""), label
        if not own_item and group not in _NOT_LOGGED:
            own_item, experiment = group, "" if condition == label else label
        start = [subject, experiment, own_item or item, condition]
        logs_keys |= named.get("pennelementtype") == "Key"
        answer = next((v for name, v in named.items() if name.startswith("whetherornot")), None)
        if "readingtime" in named and _is_dashed(controller, named.get("pennelementtype", "")):
            place = named.get("wordnumber", named.get("parameter", "")).removesuffix(".0")
            if not re.fullmatch(r"[0-9]{1,6}", place):
                raise InputError(f"{source}, line {number}: {place[:40]!r} is no word number.")
            # An item may show several sentences in turn, each numbered from 1.
            shown = (element, named.get("pennelementname"), named.get(_DASHED[-1]))
            if trial != (subject, item):
                offset = 0
            elif shown != screen and int(place) == 1:
                offset = last
            trial, screen, last = (subject, item), shown, offset + int(place)
            word = named.get("word", named.get("value", ""))
            rows[number] = [*start, str(last), word, named["readingtime"], ""]
        elif answer is not None:
            rows[number] = [*start, QUESTION, "", "", answer if answer in ("0", "1") else ""]
        if not own_item and number in rows:
            unnamed.append(number)
    for name in unseen.values():
        raise InputError(f"{source}: no row logs a column named '{name}'.")
    if logs_keys and all(row[4] == QUESTION for row in rows.values()):
        raise InputError(
            f"{source}: logs key presses, and no DashedSentence times. A region's time is the "
            f"EventTime of its key press less that of the press before. {RESHAPE}"
        )
    table = _table(rows, source)
    by_place = table.index.isin(unnamed)
    clashes = by_place & table["item"].isin(table["item"][~by_place])
    return table.assign(item=table["item"].mask(clashes, table["experiment"] + "-" + table["item"]))
