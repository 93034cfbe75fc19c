"""What a path holds: a folder's files, a file's text, or a format that is refused."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from actr_parse.errors import InputError, suggestion
from actr_parse.files import read_text

MAX_BYTES = 1_000_000_000
WORKBOOKS = (".xlsx", ".xlsm")
R_FILES = (".rds", ".rda", ".rdata")
_BINARY = (
    ".ods .numbers .doc .docx .rtf .pdf .sav .dta .mat .parquet .pkl .psydat .edf .edat2 .edat3"
)
_MOST_NAMED = 20  # files in one message
_SAVE = (
    ", which cannot be read. Save its data as a CSV table with a header row and a row for each "
    "word, region or sentence, or its sentences as plain text, one to a line"
)
# Text that is neither prose nor a table: its suffixes, how it starts, and what it is.
_UNREAD = (
    (
        "",
        r'(?ms:.*^)\[(true|false),.{0,40}\["',
        "Ibex's raw_results. Give the file called results, which Ibex keeps beside it",
    ),
    ("", r"\*\*\* Header Start", "E-Prime's log. Export a table from E-DataAid"),
    (
        "",
        r"\*\* CONVERTED FROM",
        "EyeLink's raw record. Export an interest area or fixation report from Data Viewer",
    ),
    ("", "%BeginHeader", "an EyeTrack script" + _SAVE),
    (".json .jsonl", r'\{\s*"[^"\n]*"\s*:|\[\s*([\[{]|"[^"\n]*"\s*[,\]])', "JSON" + _SAVE),
    (".xml .html .htm", r"<[?!]\w|<([\w:]+)[ >](?s:.*)</\1>", "XML or HTML" + _SAVE),
    (
        ".js .py .r",
        r"(?ms:.*^)((var|let|const) \w+ *=|PennController[.(]|newTrial\()",
        "a script" + _SAVE,
    ),
    (".yaml .yml .toml", r"---\n(- )?\w+:|\[\[?[\w.]+\]\]?\n\w+ *=", "YAML or TOML" + _SAVE),
    (".tex", r"\{\\rtf|\\documentclass|%PDF", "a typeset document" + _SAVE),
    (".textgrid", r'File type = "ooTextFile', "a Praat TextGrid" + _SAVE),
)


def source_name(source: object) -> str:
    """What a message calls the source."""
    return str(source) if isinstance(source, str | Path) else "the table"


def require_path(path: Path, corpora: Iterable[str]) -> None:
    if not os.path.exists(path):  # noqa: PTH110 (pathlib's raises on a very long name)
        hint = "" if path.suffix or len(path.parts) > 1 else " " + suggestion(str(path), corpora)
        raise InputError(f"{path}: no such file or corpus.{hint}")


def has_sheets(source: object) -> bool:
    return Path(source_name(source)).suffix.lower() in WORKBOOKS + R_FILES


def refuse_sheet(source: object, sheet: str | None) -> None:
    if sheet is not None and not has_sheets(source):
        raise InputError(f"--sheet {sheet}: only a workbook or an R file has tables to choose.")


def check_file(path: Path) -> None:
    try:
        size, suffix = path.stat().st_size, path.suffix.lower()
        if suffix == ".xls":  # Data Viewer gives this suffix to plain text
            with path.open("rb") as stream:
                is_excel = stream.read(2) in (b"\xd0\xcf", b"PK")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes.")
    if suffix in _BINARY.split() or (suffix == ".xls" and is_excel):
        raise InputError(f"{path}: cannot read this format. Save it as xlsx, CSV or plain text.")
    if suffix in (".gz", ".bz2", ".xz", ".zip", ".tgz"):
        raise InputError(f"{path}: is compressed. Unpack it first.")


def file_text(path: Path, encoding: str | None = None) -> str:
    check_file(path)
    content = read_text(path, encoding).replace("\n\ufeff", "\n")  # joined files have a mark each
    start = re.sub(r"\n\s+", "\n", content[:20_000].lstrip())
    for suffixes, pattern, kind in _UNREAD:
        if path.suffix.lower() in suffixes.split() or re.match(pattern, start):
            raise InputError(f"{path}: this is {kind}.")
    return content


def data_files(paths: Iterable[Path]) -> list[Path]:
    return [p for p in paths if p.is_file() and not p.name.lower().startswith(("readme", "licen"))]


def listing(paths: Sequence[Path], folder: Path) -> str:
    names = [p.relative_to(folder).as_posix() + "/" * p.is_dir() for p in paths[:_MOST_NAMED]]
    more = len(paths) - len(names)
    return ", ".join(names) + (f" and {more:,} more" if more else "")
