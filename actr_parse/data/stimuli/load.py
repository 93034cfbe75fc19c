"""What kind of thing a text was given as: a file, a table, strings, trees or a corpus's name."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from actr_parse.data.corpora import CORPORA, natural_stories
from actr_parse.data.corpora.treebanks import TREE_SUFFIXES, holds_trees, load_treebank
from actr_parse.data.layout.rows import text_of_table
from actr_parse.data.layout.words import build_text, from_trees
from actr_parse.data.recordings import exports
from actr_parse.data.recordings.assemble import Hints
from actr_parse.data.recordings.files import from_frame, from_paths
from actr_parse.data.recordings.measures import measures_in
from actr_parse.data.recordings.named import from_corpus
from actr_parse.data.sources import file_text, has_sheets, refuse_sheet, require_path, source_name
from actr_parse.data.stimuli import item_lists
from actr_parse.data.stimuli.selection import items_read
from actr_parse.data.tables.columns import (
    SHEET,
    TIME_NAMES,
    every_name,
    name_key,
    with_our_names,
)
from actr_parse.data.tables.grids import find_header
from actr_parse.data.tables.read import parse_table, read_table
from actr_parse.data.text import KEYS, Text
from actr_parse.errors import InputError
from actr_parse.trees.read import parse_trees, refuse_other_formats

_EXPECTED = every_name(TIME_NAMES)
_TREEBANKS = ("ptb-sample", "masc", "gum")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_STARTS_AS_TREE = re.compile(r"\s*\([A-Z0-9=-]*\s*\(\s*(\(|[^\sa-z()]+[\s(])")
_PATH_LIKE = re.compile(r"^(\.{0,2}|~|[A-Za-z]:)[/\\]|\w\.[A-Za-z][A-Za-z0-9]{1,4}$")


def load_text(source: Any, *, encoding: str | None = None, sheet: str | None = None) -> Text:
    """A path, a corpus's name, a sentence, a list of sentences, a DataFrame or trees.

    `encoding` is that of a file that is not UTF-8. `sheet` chooses a sheet or an R data frame.

    >>> load_text("The dog didn't bark.").words["word"].tolist()
    ['The', 'dog', "didn't", 'bark.']
    """
    refuse_sheet(source, sheet)
    if isinstance(source, Text):
        return source
    if isinstance(source, pd.DataFrame):
        return _from_table(read_table(source, _EXPECTED, respell=False), source, Hints())
    if isinstance(source, str) and source.partition(":")[0] in CORPORA:
        return _from_corpus(source)
    if isinstance(source, str) and _is_literal(source):
        return _from_content(source, "the text")
    if isinstance(source, str | os.PathLike):
        return _from_path(Path(source), Hints(encoding=encoding, sheet=sheet))
    if hasattr(source, "label"):
        source = [source]
    parts = list(source) if isinstance(source, Iterable) else [source]
    if all(isinstance(part, str) for part in parts):
        return _from_lines(parts, "the text")
    if all(hasattr(part, "label") for part in parts):
        return from_trees(load_treebank(parts).trees)
    kinds = " and ".join(sorted({type(part).__name__ for part in parts}))
    raise InputError(f"A text is a path, a name, a table, sentences or trees, not {kinds}.")


def _is_literal(source: str) -> bool:
    """A sentence has a space or ends like one, and looks like no path."""
    if "\n" in source or not source.strip():
        return True
    # Unlike pathlib's, these two take a string too long to be a path.
    if os.path.exists(source) or _PATH_LIKE.search(source):  # noqa: PTH110
        return False
    if "/" in source and os.path.isdir(source.partition("/")[0]):  # noqa: PTH112
        return False
    return " " in source.strip() or source.rstrip("\"'”’) ").endswith(tuple(".?!…"))


def _from_corpus(name: str) -> Text:
    if name.partition(":")[0] in _TREEBANKS:
        return from_trees(load_treebank(name).trees, binding=False)
    if name == "natural-stories":
        return natural_stories.stories()
    return items_read(from_corpus(name, Hints())).text


def _from_path(path: Path, hints: Hints) -> Text:
    require_path(path, CORPORA)
    name, suffix = str(path), path.suffix.lower()
    if path.is_dir() and not holds_trees(path):
        return _text_that_was_read(path, hints)
    if suffix in TREE_SUFFIXES or path.is_dir():
        return from_trees(load_treebank(path, encoding=hints.encoding).trees)
    if has_sheets(path):
        table = read_table(path, _EXPECTED, False, encoding=hints.encoding, sheet=hints.sheet)
    else:
        content = file_text(path, hints.encoding)
        is_table = suffix in _TABLE_SUFFIXES
        if exports.is_ibex(content) or (not is_table and exports.is_linger(content)):
            return _text_that_was_read(path, hints)
        refuse_other_formats(content, name)
        if not is_table and not _has_header(content):
            if item_lists.is_linger_items(content):
                return text_of_table(item_lists.linger_items(content, name), name)
            if not _STARTS_AS_TREE.match(content):
                item_lists.require_prose(content, name)
            return _from_content(content, name)
        table = parse_table(content, _EXPECTED, name, respell=False)
    return _from_table(table, path, hints)


def _text_that_was_read(source: Path | pd.DataFrame, hints: Hints) -> Text:
    times = from_paths([source], hints) if isinstance(source, Path) else from_frame(source, hints)
    return items_read(times).text


def _from_table(table: pd.DataFrame, source: Path | pd.DataFrame, hints: Hints) -> Text:
    """Single trials give each stimulus once, so that predictors line up with the data."""
    named = with_our_names(table, TIME_NAMES, source_name(source))
    measure = min(measures_in(table), default=None)  # any will do, since only the words are used
    is_timed = bool(measure) or "rt" in named or {"subject", "duration"} <= set(named)
    has_readers = bool({"subject", SHEET} & set(named))
    places = named.filter(["experiment", "condition", *KEYS])
    is_repeated = {"item", "word"} <= set(named) and places.duplicated(keep=False).mean() > 0.9
    if is_timed + has_readers + is_repeated > 1:
        return _text_that_was_read(source, replace(hints, measure=measure))
    return text_of_table(table, source_name(source))


def _from_content(content: str, source: str) -> Text:
    if _STARTS_AS_TREE.match(content):
        return from_trees(load_treebank(parse_trees(content, source)).trees)
    if _has_header(content):
        return text_of_table(parse_table(content, _EXPECTED, source, respell=False), source)
    return _from_lines(content.split("\n"), source)


def _has_header(content: str) -> bool:
    """Prose can hold ", word," too, and no line of it may be skipped as a title."""
    line, separator, header = find_header(content, set(map(name_key, _EXPECTED)))
    keys = set(map(name_key, header))
    names = {
        ours
        for ours, others in TIME_NAMES.items()
        if keys.intersection(map(name_key, (ours, *others)))
    }
    *above, own = content.split("\n", line + 1)[: line + 1]
    is_first = not "".join(above).strip()
    if len(keys) == 1:
        certain = is_first and keys <= {"sentence", "sentences"}
    else:
        certain = bool(names & {"item", "condition", "zone"}) or (
            is_first and (separator == "\t" or " " not in own.strip())
        )
    has_rows = "\n" in content.strip() or separator == "\t"
    return has_rows and certain and bool(names & {"sentence", "word"})


def _from_lines(lines: Sequence[str], source: str) -> Text:
    filled = {number: line for number, line in enumerate(lines, 1) if line.strip()}
    if not filled:
        raise InputError(f"{source}: holds no words.")
    cells = pd.DataFrame({"item": map(str, filled), "word": filled.values()}, list(filled))
    return build_text(cells, source)[0]
