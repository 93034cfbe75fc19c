"""Raw results of Linger, Ibex and PCIbex as tables of text cells, indexed by line.

Rows that answer a question have the zone `?`, as in Linger, and `correct` where it is known.
"""

import csv
import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from actr_parse.data.grids import name_key
from actr_parse.data.layout import codes, firsts, is_fixed_by, runs
from actr_parse.errors import InputError

QUESTION = "?"
_COLUMNS = ["subject", "experiment", "item", "condition", "zone", "word", "rt", "correct"]

_LINGER_ROW = re.compile(r"^ *(?:\S+[ \t]+){4}(?:\d+|\?)[ \t]+\S.*[ \t]+\S+[ \t]+\d+\s*$")
_IBEX_ROW = re.compile(r'^"?[\d.]+"?([,;\t]) ?"?[0-9a-f]{32}"?\1', re.MULTILINE)
_IBEX_COMMENT = re.compile(r'"?#\s*(?:Line (\d{1,3}):|(?:Col\. )?(\d{1,3})[.:] (.*))?')
_IBEX_ESCAPE = re.compile("%(2C|0A|25)")
_IBEX_FIXED = 7  # time received, address hash, controller, item, element, type, group
_DASHED = ["wordnumber", "word", "readingtime", "newline", "sentenceorsentencemd5"]
_PENN = ["pennelementtype", "pennelementname", "parameter", "value", "eventtime"]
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


def _table(rows: dict[int, list[str]], source: str) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), list(rows), _COLUMNS, dtype=str)
    if (table["zone"] == QUESTION).all():
        raise InputError(f"{source}: holds no self-paced reading times.")
    # Both programs join the words of one region with underscores.
    return table.assign(word=table["word"].str.replace(r"([^\s_])_+([^\s_])", r"\1 \2", regex=True))


def read_linger(content: str, source: str) -> pd.DataFrame:
    rows = {}
    for number, line in enumerate(content.split("\n"), 1):
        fields = line.split()
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) < 8:
            raise InputError(
                f"{source}, line {number}: a Linger row has 8 fields (subject, experiment, item, "
                f"condition, position, word, region, time), and this has {len(fields)}."
            )
        subject, experiment, item, condition, zone, *words, region, rt = fields
        condition = "" if condition == "-" else condition
        correct = region if zone == QUESTION and region in ("0", "1") else ""
        rows[number] = [subject, experiment, item, condition, zone, " ".join(words), rt, correct]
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
            named = dict(zip(names[_IBEX_FIXED:], fields[_IBEX_FIXED:], strict=False))
            yield number, fields[:_IBEX_FIXED], named


def _fits(fields: list[str], names: list[str]) -> bool:
    """A reading time must be followed by its Newline? column, or the row has slipped or is cut."""
    if len(fields) <= _IBEX_FIXED:
        return len(fields) == _IBEX_FIXED and "readingtime" not in names
    if "readingtime" not in names or not _is_dashed(fields[2], fields[_IBEX_FIXED]):
        return True
    after = fields[names.index("readingtime") + 1 :]
    return "newline" not in names or (bool(after) and after[0].lower() in ("true", "false"))


def _is_dashed(controller: str, element_type: str) -> bool:
    return controller != "PennController" or element_type.startswith("Controller-")


def _logged(named: dict[str, str], names: tuple[str, ...], otherwise: str) -> str:
    values = (named.get(name, "") for name in names)
    return next((value for value in values if value not in ("", "NULL", "undefined")), otherwise)


def read_ibex(content: str, source: str, columns: Mapping[str, str]) -> pd.DataFrame:
    """A reader is an address and a time of receipt, since a lab's computers share an address."""
    logged = _LOGGED | {ours: (name_key(theirs),) for ours, theirs in columns.items()}
    unseen = {name_key(theirs): theirs for theirs in columns.values()}
    rows = {}
    trial = screen = None
    offset = last = 0
    for number, fixed, named in _ibex_records(content, source):
        received, address, controller, item, element, label, _ = fixed
        unseen = {key: name for key, name in unseen.items() if key not in named}
        subject = _logged(named, logged["subject"], f"{received} {address}")
        condition = _logged(named, logged["condition"], label)
        own_item = _logged(named, logged["item"], item)
        start = [subject, label, own_item, condition]
        answer = next((v for name, v in named.items() if name.startswith("whetherornot")), None)
        if "readingtime" in named and _is_dashed(controller, named.get("pennelementtype", "")):
            place = named.get("wordnumber", named.get("parameter", ""))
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
    for name in unseen.values():
        raise InputError(f"{source}: no row logs a column named '{name}'.")
    return _table(rows, source)


def with_versions_apart(table: pd.DataFrame) -> pd.DataFrame:
    """Give a sentence that was changed during a study, or differs by list, its own id: `3v2`."""
    read = table[table["zone"] != QUESTION]
    design = ["experiment", "item", "condition"]
    if is_fixed_by(read, "word", codes(read, [*design, "zone"])):
        return table
    trials = runs(table, ["subject", *design])
    versions: dict[tuple[str, ...], list[dict[str, str]]] = {}
    ids = []
    cells = table[["zone", "word", *design]].to_numpy()
    for trial in np.split(cells, firsts(trials)[1:]):
        words = dict(trial[:, :2])
        _, item, _ = key = tuple(trial[0, 2:])
        words.pop(QUESTION, None)
        seen = versions.setdefault(key, [])
        agree = (
            all(other.get(zone, word) == word for zone, word in words.items()) for other in seen
        )
        number = next((number for number, same in enumerate(agree) if same), len(seen))
        seen[number : number + 1] = [words | seen[number] if number < len(seen) else words]
        ids.append(item + (f"v{number + 1}" if number else ""))
    return table.assign(item=pd.array(ids, dtype=str)[trials])
