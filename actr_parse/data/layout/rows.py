"""Which item and zone each of a table's rows is, and so which words it covers."""

import re

import numpy as np
import pandas as pd

from actr_parse.data.layout.words import build_text
from actr_parse.data.tables.cells import numbers, refuse_row, refuse_rows, whole_ids
from actr_parse.data.tables.columns import SHEET, STIMULUS_NAMES, lacking, name_key, with_our_names
from actr_parse.data.tables.groups import Rows, codes, counted, firsts, is_fixed_by, runs
from actr_parse.data.text import KEYS, Text
from actr_parse.errors import InputError

_JOINT = re.compile(r"␣|(?<=[^\s_])_+(?=[^\s_])")


def text_of_table(table: pd.DataFrame, source: str) -> Text:
    """A table of text cells with a row per sentence, region or word."""
    named = with_our_names(table, STIMULUS_NAMES, source)
    if not {"word", "sentence"} & set(named):
        raise lacking(table, source, "a table of stimuli needs a column named 'sentence' or 'word'")
    # Rules may test a column by the name that the user gave it.
    spent = {*STIMULUS_NAMES, *STIMULUS_NAMES["word"], *STIMULUS_NAMES["sentence"]}
    renamed = [name for name in table if name not in named and name_key(name) not in spent]
    table = pd.concat([named, table[renamed]], axis=1)
    if "word" in table and not _is_sentence_table(table):
        if "item" not in table:
            table = table.assign(item=table.get("sentence", table.get(SHEET, "1")))
        table = with_item_keys(with_zones(table, source))
        return lay_out(table, source, repeats=False)[0]
    _require_words(table["sentence"], "sentence", source)
    if "item" not in table:
        table = table.assign(item=[str(number) for number in range(1, len(table) + 1)])
    table = table.rename(columns={"word": "target_word", "zone": "target_zone"})
    table = with_item_keys(table.rename(columns={"sentence": "word"}))
    refuse_rows(table["item"] == "", table["item"], source, "the item is empty.")
    cause = "the item {} has an earlier row too. Give each its own item or condition."
    refuse_rows(table["item"].duplicated(), table["item"], source, cause)
    return build_text(table, source)[0]


def _is_sentence_table(table: pd.DataFrame) -> bool:
    """Beside one whole sentence to a row, `word` can only name a word of interest."""
    return (
        "sentence" in table
        and table["sentence"].str.contains(" ").any()
        and not table.duplicated([n for n in ("item", "condition", "sentence") if n in table]).any()
    )


def spaced(cells: pd.Series) -> pd.Series:
    """Programs join the words of a region with _ or ␣, and Ibex writes %2C for a comma.

    An address is one word.
    """
    apart = {
        cell: _JOINT.sub(" ", cell).replace("%2C", ",")
        for cell in cells.unique()
        if (_JOINT.search(cell) or "%2C" in cell) and not re.search("[@=]|://", cell)
    }
    return cells.map(apart).fillna(cells).astype(str) if apart else cells


def _require_words(cells: pd.Series, name: str, source: str) -> None:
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
    return table.assign(zone=counted(grouping(table, design)))


def lay_out(table: pd.DataFrame, source: str, repeats: bool) -> tuple[Text, Rows, Rows]:
    """The text of a table with item keys and zones, and each table row's first and last word.

    With `repeats`, rows may share a word, as readers' trials do, and only the columns that
    describe the word are kept.
    """
    refuse_rows(table["item"] == "", table["item"], source, "the item is empty.")
    _require_words(table["word"], "word", source)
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
    expected = counted(codes(cells, ["item"]))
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
