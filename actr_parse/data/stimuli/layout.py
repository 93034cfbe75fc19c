"""From rows of words, regions or sentences to a `Text` with one row per displayed word."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from actr_parse.data.stimuli.predictors import check_surprisal
from actr_parse.data.tables import (
    SHEET,
    identifiers,
    numbers,
    refuse_row,
    refuse_rows,
    typed,
    whole_ids,
)
from actr_parse.data.text import KEYS, Sentence, Text
from actr_parse.errors import InputError
from actr_parse.language.case import ordinary_case
from actr_parse.language.identify import first_foreign
from actr_parse.language.penn.tagset import foreign_tag
from actr_parse.language.tokens import has_letters, sentence_ends, tokenise

MAX_WORDS = 5_000_000
MAX_SENTENCE_WORDS = 1_000
MAX_SENTENCE_TOKENS = 3_000  # punctuation can make hundreds of tokens of one word
MAX_WORD_CHARACTERS = 500
_JOINT = re.compile(r"␣|(?<=[^\s_])_+(?=[^\s_])")

Rows = NDArray[np.int64]


def codes(table: pd.DataFrame, names: Sequence[str]) -> Rows:
    """A number for each combination of the named columns that exist, in order of appearance."""
    combined = np.zeros(len(table), dtype=np.int64)
    for name in names:
        if name in table:
            own, values = pd.factorize(table[name])
            combined = pd.factorize(combined * (len(values) + 1) + own)[0]
    return combined


def firsts(groups: Rows) -> Rows:
    """Where each group, numbered from 0, first appears."""
    return np.unique(groups, return_index=True)[1]


def is_fixed_by(table: pd.DataFrame, name: str, groups: Rows) -> bool:
    """Whether the column has one value in each group."""
    values = codes(table, [name])
    return bool((values == values[firsts(groups)][groups]).all())


def runs(table: pd.DataFrame, names: Sequence[str]) -> Rows:
    """A number for each stretch of neighbouring rows that agree in the named columns."""
    return np.cumsum(np.diff(codes(table, names), prepend=-1) != 0) - 1


def _counted(groups: Rows) -> Rows:
    return pd.Series(groups).groupby(groups).cumcount().to_numpy() + 1


def spaced(cells: pd.Series) -> pd.Series:
    """Experiment software joins the words of a region with _ or ␣. An address is one word."""
    joined = (cell for cell in cells.unique() if _JOINT.search(cell))
    apart = {cell: _JOINT.sub(" ", cell) for cell in joined if not re.search("[@=]|://", cell)}
    return cells.map(apart).fillna(cells).astype(str) if apart else cells


def require_words(cells: pd.Series, name: str, source: str) -> None:
    distinct = pd.Series(cells.unique(), dtype=str)
    if len(distinct) > 1 and distinct.str.fullmatch(r"[\d.,]*|NA").all():
        role = "zone" if name == "word" else "item"
        raise InputError(
            f"{source}: the column '{name}' holds numbers, not words. If they are positions or "
            f"ids, name it '{role}', and give the name '{name}' to the column with the text."
        )


def with_item_keys(table: pd.DataFrame) -> pd.DataFrame:
    """Where one id stands for several stimuli, `item` becomes EXPERIMENT:ID:CONDITION."""
    ids = table.columns.intersection(["experiment", "item", "condition"])
    table = table.assign(**{name: whole_ids(table[name]) for name in ids})
    places = codes(table, ["item", "zone"])
    parts = ["item"]
    if "experiment" in table and not is_fixed_by(table, "experiment", places):
        parts.insert(0, "experiment")
        places = codes(table, ["experiment", "item", "zone"])
    if "condition" in table and not is_fixed_by(table, "condition", places):
        parts.append("condition")
    if len(parts) == 1:
        return table
    groups = codes(table, parts)
    distinct = table[parts].iloc[firsts(groups)].to_numpy()
    keys = np.array([":".join(filter(None, row)) for row in distinct], dtype=object)
    return table.assign(item_id=table["item"], item=pd.Series(keys[groups], table.index, str))


def with_zones(table: pd.DataFrame, source: str, trials: bool = False) -> pd.DataFrame:
    """`zone` as an integer from 1: as given, moved up if it counts from 0, or by row order."""
    if "zone" in table:
        zones = numbers(table, "zone", source, whole=True)
        refuse_rows(zones < 0, zones, source, "the zone {} is negative.")
        return table.assign(zone=zones + (zones.min() == 0))
    design = ["subject"] * trials + [SHEET, "experiment", "item", "condition"]
    if np.bincount(runs(table, design)).min() < 2:
        design.remove("condition")  # it labels single words, not versions of an item
    grouping = runs if trials and "subject" in table else codes
    return table.assign(zone=_counted(grouping(table, design)))


def lay_out(table: pd.DataFrame, source: str, repeats: bool) -> tuple[Text, Rows, Rows]:
    """The text of a table with item keys and zones, and each table row's first and last word.

    With `repeats`, rows may share a word, as readers' trials do, and only the columns that
    describe the word are kept.
    """
    refuse_rows(table["item"] == "", table["item"], source, "the item is empty.")
    require_words(table["word"], "word", source)
    table = table.assign(word=spaced(table["word"]))
    empty = table["word"] == ""
    if empty.any() and not repeats and "item_id" in table:
        # A region may be empty in one version of an item; the others show that nothing is lost.
        filled = (~empty).groupby(codes(table, ["item_id", "zone"])).transform("any")
        has_words = (~empty).groupby(codes(table, ["item"])).transform("any")
        empty &= ~(has_words & (filled | table["word"].str.contains(" ").any()))
    refuse_rows(empty, table["word"], source, "the word is empty.")
    places = codes(table, ["item", "zone"])
    starts = firsts(places)
    spellings, distinct = pd.factorize(table["word"])
    spellings = pd.factorize(distinct.str.normalize("NFC"))[0][spellings]  # é has two encodings
    own = starts[places]
    clash = spellings != spellings[own] if repeats else own != np.arange(len(table))
    if clash.any():
        earlier = table.iloc[own[clash.argmax()]]
        cause = (
            f"{{}} is at item {earlier['item']}, zone {earlier['zone']}, where an earlier row has "
            f"{earlier['word']!r}. Each version of an item needs its own item or condition."
        )
        refuse_rows(clash, table["word"], source, cause)
    if repeats:
        table = table[_word_columns(table, places)]

    order = np.lexsort((table["zone"].to_numpy()[starts], codes(table, ["item"])[starts]))
    cells = table.iloc[starts[order]]
    expected = _counted(codes(cells, ["item"]))
    gap = cells["zone"] != expected
    cause = (
        f"item {cells['item'].iloc[gap.argmax()]} has no zone {expected[gap.argmax()]} before "
        "this zone {}. The parser needs every word: add its row, or give the stimuli with --text."
    )
    refuse_rows(gap, cells["zone"], source, cause)
    text, sizes = build_text(cells, source, regions=True)
    cell = np.argsort(order)[places]
    ends = np.cumsum(sizes)
    return text, (ends - sizes)[cell], ends[cell] - 1


def _word_columns(table: pd.DataFrame, places: Rows) -> list[str]:
    """What is the same for all of a reader's rows may identify the reader, and stays out."""
    ours = {"item", "item_id", "zone", "tag", "condition", "experiment"}
    readers = codes(table, ["subject"])

    def describes_words(name: str) -> bool:
        shared = name in ours or "subject" not in table or not is_fixed_by(table, name, readers)
        return shared and is_fixed_by(table, name, places)

    # Readers' rows may encode one word in two ways, which `lay_out` has found to be the same.
    return [name for name in table.columns if name == "word" or describes_words(name)]


def build_text(cells: pd.DataFrame, source: str, regions: bool = False) -> tuple[Text, Rows]:
    """Split the `word` of each row, which are in reading order. Also gives each row's size."""
    split = [cell.split() for cell in cells["word"].tolist()]
    sizes = np.fromiter(map(len, split), np.int64, len(split))
    if not regions:
        refuse_rows(sizes == 0, cells["word"], source, "there is no word here.")
    if sizes.sum() > MAX_WORDS:
        raise InputError(f"{source}: more than {MAX_WORDS:,} words. Split it into several texts.")
    shown = list(chain.from_iterable(split))
    cell = np.repeat(np.arange(len(cells)), sizes)
    spelt = pd.Series(shown, index=cells.index[cell], dtype=str)
    cause = f"the word that starts {{}} has more than {MAX_WORD_CHARACTERS} characters."
    refuse_rows(spelt.str.len() > MAX_WORD_CHARACTERS, spelt, source, cause)

    items = codes(cells, ["item"])[cell]
    spans = list(pairwise([*firsts(items).tolist(), len(shown)]))
    passages = [shown[first:stop] for first, stop in spans]
    if foreign := first_foreign(passages):
        refuse_row(spelt, spans[foreign.place][0], source, foreign.cause)
    # Parsers get ordinary case; the `word` column keeps the user's spelling.
    shown = [word for passage in passages for word in ordinary_case(passage)]
    columns = {"item": identifiers(cells["item"]).array[cell], "zone": _counted(items)}
    columns["word"] = spelt.array
    if regions and (sizes != 1).any():
        columns["region"] = cells["zone"].to_numpy()[cell]
    for name in cells.columns.drop(KEYS, errors="ignore"):
        convert = identifiers if name in ("item_id", "condition", "experiment") else typed
        values = convert(cells[name])
        check_surprisal(values.rename(name), source)
        columns[name] = values.array[cell]
    tags = None
    if "tag" in cells:
        if foreign := foreign_tag(cells["tag"].tolist()):
            refuse_row(cells["tag"], foreign.place, source, foreign.cause)
        split = [shown[first:stop] for first, stop in pairwise([0, *np.cumsum(sizes)])]
        columns["tag"] = _word_tags(cells, split, source)
        tags = [_token_tags(word, tag) for word, tag in zip(shown, columns["tag"], strict=True)]
        cause = "the word {} has several tags, but not one for each of its tokens."
        misfit = [len(own) != len(tokenise(word)) for word, own in zip(shown, tags, strict=True)]
        refuse_rows(np.array(misfit), spelt, source, cause)

    sentences = []
    for first, stop in spans:
        for start, end in pairwise([0, *sentence_ends(shown[first:stop])]):
            if end - start > MAX_SENTENCE_WORDS:
                cause = f"the sentence that starts {{}} has more than {MAX_SENTENCE_WORDS:,} words."
                refuse_row(spelt, first + start, source, cause)
            sentences.append(_sentence(shown, tags, range(first + start, first + end)))
            if len(sentences[-1].tokens) > MAX_SENTENCE_TOKENS:
                cause = f"the sentence that starts {{}} has over {MAX_SENTENCE_TOKENS:,} tokens."
                refuse_row(spelt, first + start, source, cause)
    return Text(pd.DataFrame(columns), tuple(sentences)), sizes


def _word_tags(cells: pd.DataFrame, split: list[list[str]], source: str) -> list[str]:
    """A cell's tags, given one for each word or one for each token, as a string per word."""
    found: list[str] = []
    for row, (words, cell) in enumerate(zip(split, cells["tag"].tolist(), strict=True)):
        tags = cell.upper().split() or [""] * len(words)
        if len(tags) != len(words):
            bounds = np.cumsum([0, *(len(tokenise(word)) for word in words)])
            if len(tags) != bounds[-1]:
                cause = f"the tags {{}} fit neither the {len(words)} word(s) nor their tokens."
                refuse_row(cells["tag"], row, source, cause)
            tags = ["+".join(tags[start:end]) for start, end in pairwise(bounds)]
        found += tags
    return found


def _token_tags(word: str, given: str) -> list[str | None]:
    """Tags joined by + go to the word's tokens; those of its punctuation may be left out."""
    tags: list[str | None] = [tag or None for tag in given.split("+")]
    tokens = tokenise(word)
    lettered = [place for place, token in enumerate(tokens) if has_letters(token)] or [0]
    if len(tags) == len(tokens) or len(tags) not in (1, len(lettered)):
        return tags
    by_place = dict(zip(lettered, tags, strict=False))
    return [by_place.get(place) for place in range(len(tokens))]


def _sentence(shown: list[str], tags: list[list[str | None]] | None, rows: range) -> Sentence:
    split = [tokenise(shown[row]) for row in rows]
    given = tuple(tag for row in rows for tag in tags[row]) if tags else ()
    return Sentence(
        tokens=tuple(chain.from_iterable(split)),
        rows=tuple([row for row, tokens in zip(rows, split, strict=True) for _ in tokens]),
        tags=given if any(given) else None,
    )


def locate(table: pd.DataFrame, text: Text, source: str) -> tuple[Rows, Rows]:
    """Each table row's first and last word in a given text, whose regions its zones count."""
    words = text.words
    by_region = "region" in words and pd.api.types.is_integer_dtype(words["region"])
    places = pd.DataFrame(
        {"item": words["item"].astype(str), "zone": words["region" if by_region else "zone"]}
    )
    starts = firsts(runs(places, ["item", "zone"]))
    stops = np.append(starts[1:], len(words))
    known = {tuple(key): place for place, key in enumerate(places.iloc[starts].to_numpy())}

    groups = codes(table, KEYS)
    distinct = table.filter(["item", "item_id", "condition", "zone", "word"]).iloc[firsts(groups)]
    if "word" in distinct:
        distinct["word"] = spaced(distinct["word"].str.normalize("NFC"))
    shown = spaced(words["word"].str.normalize("NFC")).tolist()
    found = []
    for row, own in enumerate(distinct.to_dict("records")):
        # The stimuli may hold conditions that the data lack, or be the same in all.
        names = (own["item"], f"{own['item']}:{own.get('condition')}", own.get("item_id"))
        keys = ((str(name), own["zone"]) for name in names)
        place = next((known[key] for key in keys if key in known), None)
        where = f"item {own['item']}, zone {own['zone']}"
        if place is None:
            refuse_row(distinct["zone"], row, source, f"the stimuli have no {where}.")
        expected = " ".join(shown[starts[place] : stops[place]]).split()
        if own.get("word") and own["word"].split() != expected:
            cause = f"{{}} is at {where}, where the stimuli have {' '.join(expected)!r}."
            refuse_row(distinct["word"], row, source, cause)
        found.append(place)
    return starts[found][groups], stops[found][groups] - 1
