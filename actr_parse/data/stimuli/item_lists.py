"""Text files that are not prose: Linger's items are read, and lists without a header refused."""

import re

import pandas as pd

from actr_parse.errors import InputError

_LINGER_HEADER = re.compile(r"^# *(\S+)[ \t]+(\d+)[ \t]+(\S+)[ \t]*$", re.MULTILINE)
_NEEDS_HEADER = "a table. Give it a header row with a column named 'sentence' or 'word'"
# What most lines of a file match, and what the file then is.
_NOT_PROSE = {
    r"[^\t]+\t": _NEEDS_HEADER,
    r'"?[\w.-]+"?([,;|](?!\d{3} )\S|[;|] )|\d+, ': _NEEDS_HEADER,
    r"\(?\d+[a-z]?[.):] ": "a numbered list. Remove the numbers, or put them in a column 'item'",
    r"\S+[/_][A-Z$]{2,4} \S+[/_][A-Z$]{2,4} ": "tagged words. Give a table with 'word' and 'tag'",
    r".*\w\W?( ?\| ?| / )\W?\w": "regions. Remove their marks, or give a table with a row for each",
}


def is_linger_items(content: str) -> bool:
    return bool(_LINGER_HEADER.search(content[:10_000]))


def linger_items(content: str, source: str) -> pd.DataFrame:
    """A row for each word or region below `# experiment item condition`, indexed by line.

    Questions start with `?` and instructions with `!`.
    """
    rows, lines = [], []
    labels: tuple[str, ...] = ()
    zone = 0
    for number, line in enumerate(map(str.strip, content.split("\n")), 1):
        if header := _LINGER_HEADER.match(line):
            labels, zone = header.groups(), 0
        elif line and line[0] not in "?!":
            if not labels or line[0] == "#" or re.search(r"[@|]", line):
                raise InputError(
                    f"{source}, line {number}: in Linger's items, a sentence must follow a line "
                    "'# experiment item condition' and hold no @ or | marks. Mend the line, or "
                    "give a table with the columns item, condition and sentence."
                )
            rows += [(*labels, str(at), word) for at, word in enumerate(line.split(), zone + 1)]
            lines += [number] * len(line.split())
            zone += len(line.split())
    if not rows:
        raise InputError(f"{source}: holds no words.")
    table = pd.DataFrame(rows, lines, ["experiment", "item", "condition", "zone", "word"], str)
    return table.replace({"condition": {"-": ""}})


def require_prose(content: str, source: str) -> None:
    """Ids and labels must not be read as words."""
    lines = [line.strip() for line in content[:100_000].split("\n") if line.strip()]
    for pattern, kind in _NOT_PROSE.items():
        fitting = sum(bool(re.match(pattern, line)) for line in lines)
        if fitting > max(1, 0.6 * len(lines)):
            raise InputError(f"{source}: this is not plain text but {kind}.")
