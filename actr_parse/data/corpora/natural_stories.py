"""The Natural Stories corpus (Futrell et al. 2021): its words, trees and reading times."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from actr_parse.data.corpora.catalogue import READERS_SUBSET, corpus_path
from actr_parse.data.tables.cells import numbers
from actr_parse.data.tables.read import read_columns
from actr_parse.data.text import KEYS, Sentence, Text
from actr_parse.errors import InputError
from actr_parse.files import read_text
from actr_parse.language.penn.normalise import normalise
from actr_parse.trees.node import tagged_words
from actr_parse.trees.read import parse_trees

WORDS = "naturalstories_RTS/all_stories.tok"
TREES = "parses/penn/all-parses-aligned.txt.penn"
MEANS = "naturalstories_RTS/processed_wordinfo.tsv"
TRIALS = "naturalstories_RTS/processed_RTs.tsv"
ALIGNMENTS = ("realigned", "original")
QUESTIONS_PER_STORY = 6
BLANK_SCREEN = (3, 230)  # item and zone whose realigned time may be that of an empty screen
_PLACE = re.compile(r"/(\d+)\.(\d+)[.\w]*(?=\s*\))")  # England/1.10.1 is of item 1, zone 10


def _placed_table(path: Path, *names: str) -> pd.DataFrame:
    table = read_columns(path, "item", "zone", *names)
    places = {name: numbers(table, name, path, whole=True) for name in ("item", "zone")}
    return table[list(names)].assign(**places)


def stories() -> Text:
    """The words as displayed, with each gold tree's tokens tied to them."""
    folder = corpus_path("natural-stories")
    words = _placed_table(folder / WORDS, "word").sort_values(["item", "zone"], ignore_index=True)
    row_of = {
        place: row for row, place in enumerate(zip(words["item"], words["zone"], strict=True))
    }
    content = read_text(folder / TREES)
    rows = [row_of.get((int(item), int(zone)), -1) for item, zone in _PLACE.findall(content)]
    sentences = []
    done = 0
    for tree in filter(None, map(normalise, parse_trees(_PLACE.sub("", content), TREES))):
        tokens, tags = zip(*tagged_words(tree), strict=True)
        sentences.append(Sentence(tokens, tuple(rows[done : done + len(tokens)]), tags, tree))
        done += len(tokens)
    if done != len(rows) or list(dict.fromkeys(rows)) != list(range(len(words))):
        raise InputError(
            f"{folder / TREES}: its tokens do not line up with {WORDS}. "
            "Run `actr-parse data fetch natural-stories` to repair the corpus."
        )
    return Text(words[KEYS], tuple(sentences), continuous=True)


def means(alignment: str) -> tuple[pd.DataFrame, Path]:
    """Item, zone, mean and standard error.

    The corpus files each mean under the word before its own. Its authors put the single trials
    right in 2025, and left the means as they were.
    """
    path = corpus_path("natural-stories") / MEANS
    table = _placed_table(path, "meanItemRT", "sdItemRT", "nItem")
    rt, sd, n = (numbers(table, name, path) for name in ("meanItemRT", "sdItemRT", "nItem"))
    # One slow reader raises both a word's mean and its SD, so weights from each word's own SD
    # would discount slow words and bias a fit low.
    pooled_sd = np.sqrt((sd**2).groupby(table["item"]).transform("mean"))
    table = (
        table[["item", "zone"]]
        .assign(rt=rt, se=pooled_sd / np.sqrt(n))
        .sort_values(["item", "zone"])
    )
    if alignment == "realigned":
        table = _with_odd_screens_marked(table.assign(zone=table["zone"] + 1))
    return table, path


def trials(name: str) -> tuple[pd.DataFrame, Path]:
    """Single readers' times, which are aligned rightly as they stand."""
    folder = corpus_path(name)
    path = folder / (READERS_SUBSET if folder.name == "natural-stories-readers" else TRIALS)
    table = _placed_table(path, "WorkerId", "RT", "correct")
    right = numbers(table, "correct", path) / QUESTIONS_PER_STORY
    table = table[["item", "zone"]].assign(
        subject=table["WorkerId"],
        rt=numbers(table, "RT", path),
        accuracy=right.groupby(table["WorkerId"]).transform("mean"),
    )
    return _with_odd_screens_marked(table), path


def _with_odd_screens_marked(table: pd.DataFrame) -> pd.DataFrame:
    words = _placed_table(corpus_path("natural-stories") / WORDS)
    last = table["item"].map(words.groupby("item")["zone"].max())
    blank = (table["item"] == BLANK_SCREEN[0]) & (table["zone"] == BLANK_SCREEN[1])
    reasons = ["on the screen after a story", "possibly on a blank screen"]
    return table.assign(
        excluded=np.select([table["zone"] > last, blank], reasons, ""),
        zone=table["zone"].clip(upper=last),
    )
