"""Whatever a user gives as a text: files, tables, strings, trees, or a corpus's name."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from actr_parse.data import tables
from actr_parse.data.corpora import CORPORA, natural_stories
from actr_parse.data.corpora.treebanks import TREE_SUFFIXES, load_treebank
from actr_parse.data.stimuli import item_lists, layout
from actr_parse.data.tables import exports, grids
from actr_parse.data.tables.columns import STIMULUS_NAMES, TIME_NAMES, every_name, with_our_names
from actr_parse.data.text import KEYS, Sentence, Text
from actr_parse.errors import InputError, suggestion
from actr_parse.language.tokens import detokenise
from actr_parse.trees.node import Node, tagged_words
from actr_parse.trees.read import parse_trees, refuse_other_formats

_EXPECTED = every_name(STIMULUS_NAMES)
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
    tables.refuse_sheet(source, sheet)
    if isinstance(source, Text):
        return source
    if isinstance(source, pd.DataFrame):
        return _from_any_table(tables.read_table(source, _EXPECTED, respell=False), source)
    if isinstance(source, str) and source.partition(":")[0] in CORPORA:
        return _from_corpus(source)
    if isinstance(source, str) and _is_literal(source):
        return _from_content(source, "the text")
    if isinstance(source, str | os.PathLike):
        return _from_path(Path(source), encoding, sheet)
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
        return from_trees(load_treebank(name).trees)
    if name == "natural-stories":
        return natural_stories.stories()
    return _text_that_was_read(name)


def _from_path(path: Path, encoding: str | None, sheet: str | None) -> Text:
    if not os.path.exists(path):  # noqa: PTH110
        hint = "" if path.suffix or len(path.parts) > 1 else " " + suggestion(str(path), CORPORA)
        raise InputError(f"{path}: no such file or corpus.{hint}")
    suffix = path.suffix.lower()
    if suffix in TREE_SUFFIXES or path.is_dir():
        return from_trees(load_treebank(path, encoding=encoding).trees)
    if suffix in tables.WORKBOOKS + tables.R_FILES:
        table = tables.read_table(path, _EXPECTED, respell=False, encoding=encoding, sheet=sheet)
        return _from_any_table(table, path, encoding=encoding, sheet=sheet)
    content, name = tables.file_text(path, encoding), str(path)
    if exports.is_ibex(content) or (suffix not in _TABLE_SUFFIXES and exports.is_linger(content)):
        return _text_that_was_read(path, encoding=encoding)
    refuse_other_formats(content, name)
    if suffix in _TABLE_SUFFIXES or _has_header(content):
        table = tables.parse_table(content, _EXPECTED, name, respell=False)
        return _from_any_table(table, path, encoding=encoding)
    if item_lists.is_linger_items(content):
        return from_table(item_lists.linger_items(content, name), name)
    if not _STARTS_AS_TREE.match(content):
        grids.refuse_structured(content, name)
        item_lists.require_prose(content, name)
    return _from_content(content, name)


def _text_that_was_read(source: Any, **options: Any) -> Text:
    from actr_parse.data.times import load_times  # which takes stimuli through this module

    return load_times(source, **{key: value for key, value in options.items() if value}).text


def _from_any_table(table: pd.DataFrame, source: Any, **options: str | None) -> Text:
    """Single trials give each stimulus once, so that predictors line up with the data."""
    name = tables.source_name(source)
    names = set(with_our_names(table, TIME_NAMES, name))
    if "rt" in names and names & {"subject", tables.SHEET}:
        return _text_that_was_read(source, **options)
    return from_table(table, name)


def _from_content(content: str, source: str) -> Text:
    if _STARTS_AS_TREE.match(content):
        return from_trees(load_treebank(parse_trees(content, source)).trees)
    if _has_header(content):
        return from_table(tables.parse_table(content, _EXPECTED, source, respell=False), source)
    return _from_lines(content.split("\n"), source)


def _has_header(content: str) -> bool:
    """Prose can hold ", word," too, and no line of it may be skipped as a title."""
    line, separator, header = grids.find_header(content, set(map(grids.name_key, _EXPECTED)))
    keys = set(map(grids.name_key, header))
    names = {
        ours
        for ours, others in STIMULUS_NAMES.items()
        if keys.intersection(map(grids.name_key, (ours, *others)))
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
    return layout.build_text(cells, source)[0]


def from_table(table: pd.DataFrame, source: str) -> Text:
    """A table of text cells with a row per sentence, region or word."""
    named = with_our_names(table, STIMULUS_NAMES, source)
    # Rules may test a column by the name that the user gave it.
    spent = {*STIMULUS_NAMES, *STIMULUS_NAMES["word"], *STIMULUS_NAMES["sentence"]}
    renamed = [name for name in table if name not in named and grids.name_key(name) not in spent]
    table = pd.concat([named, table[renamed]], axis=1)
    if "word" in table and not _is_sentence_table(table):
        if "item" not in table:
            table = table.assign(item=table.get("sentence", table.get(tables.SHEET, "1")))
        table = layout.with_item_keys(layout.with_zones(table, source))
        return layout.lay_out(table, source, repeats=False)[0]
    if "sentence" not in table:
        raise InputError(
            f"{source}: a table of stimuli needs a column named 'sentence' or 'word'. "
            f"Its columns are: {', '.join(table.columns)[:400]}."
        )
    layout.require_words(table["sentence"], "sentence", source)
    if "item" not in table:
        table = table.assign(item=[str(number) for number in range(1, len(table) + 1)])
    table = table.rename(columns={"word": "target_word", "zone": "target_zone"})
    table = layout.with_item_keys(table.rename(columns={"sentence": "word"}))
    tables.refuse_rows(table["item"] == "", table["item"], source, "the item is empty.")
    cause = "the item {} has an earlier row too. Give each its own item or condition."
    tables.refuse_rows(table["item"].duplicated(), table["item"], source, cause)
    return layout.build_text(table, source)[0]


def _is_sentence_table(table: pd.DataFrame) -> bool:
    """Beside one whole sentence to a row, `word` can only name a word of interest."""
    return (
        "sentence" in table
        and table["sentence"].str.contains(" ").any()
        and not table.duplicated([n for n in ("item", "condition", "sentence") if n in table]).any()
    )


def from_trees(trees: Iterable[Node]) -> Text:
    """Each normalised tree is an item, displayed with its punctuation and clitics attached."""
    rows: list[tuple[int, int, str]] = []
    sentences = []
    for item, tree in enumerate(trees, 1):
        tokens, tags = zip(*tagged_words(tree), strict=True)
        words, places = detokenise(tokens)
        sentences.append(Sentence(tokens, tuple(len(rows) + at for at in places), tags, tree))
        rows += [(item, zone, word) for zone, word in enumerate(words, 1)]
    return Text(pd.DataFrame(rows, columns=KEYS), tuple(sentences))
