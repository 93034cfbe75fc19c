"""jsPsych's tables, which have a row for every screen and log each as it was drawn."""

import html
import re
from collections import Counter

import pandas as pd

from actr_parse.data.tables.cells import MISSING
from actr_parse.data.tables.groups import codes
from actr_parse.errors import InputError

_PLUGIN = r"(html|image|audio|canvas)-\w+-response|instructions|survey-\w+|spr-moving-window"
_BLOCK_TAG = re.compile(r"</?(p|div|br|td|li|h\d)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_MASK = re.compile(r"([_#*–—-])\1+")


def is_jspsych(table: pd.DataFrame) -> bool:
    """Labs' own tables have a `trial_type` too, but not with the names of plugins in it."""
    return "trial_type" in table and bool(table["trial_type"].str.fullmatch(_PLUGIN).any())


def with_screens_read(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """`word` is what each screen showed, and `not_reading` marks the rows of other screens."""
    if "word" not in table and "sentence" not in table:
        return table
    screens = table["word" if "word" in table else "sentence"].map(_without_markup)
    reading = (screens != "") & (screens != "+")
    for name in {"item", "zone"} & set(table):
        reading &= ~table[name].isin(MISSING)
    if reading.any():
        reading &= table["trial_type"] == table["trial_type"][reading].mode().iloc[0]
    shown = screens
    marks = Counter(mark for screen in screens[reading] for mark in set(_MASK.findall(screen)))
    if marks and marks.most_common(1)[0][1] > reading.sum() / 2:
        # In a moving window, a screen without a mask is a question or a message.
        mask = rf"(?<!\S)[^\w\s]*{re.escape(marks.most_common(1)[0][0])}+[^\w\s]*(?!\S)"
        shown = screens.map(lambda screen: " ".join(re.sub(mask, " ", screen).split()))
        reading &= shown != screens
        shown = shown.str.strip("| ")
        reading &= shown != ""
    trials = codes(table, ["subject", "item", "condition"])[reading]
    if "zone" not in table:  # nor is a question that follows a finished sentence a part of it
        before = shown[reading].groupby(trials).shift().fillna("")
        asks = before.str.endswith((".", "!")) & shown[reading].str.contains(r" .*\?")
        trials = trials[~asks]
        reading[reading] = ~asks.to_numpy()
    _refuse_cumulative(shown[reading], shown[reading].groupby(trials).shift(), source)
    table = table if "word" in table else table.drop(columns="sentence")
    return table.assign(word=shown, not_reading=~reading)


def _without_markup(screen: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", _BLOCK_TAG.sub(" ", screen))).split())


def _refuse_cumulative(shown: pd.Series, before: pd.Series, source: str) -> None:
    pairs = [pair for pair in zip(shown, before, strict=True) if isinstance(pair[1], str)]
    if sum(screen.startswith(earlier) for screen, earlier in pairs) > len(pairs) / 2:
        raise InputError(
            f"{source}: each screen's text repeats that of the screen before, so it does not say "
            "which words were new. Add a column 'word' with the word or region that was timed."
        )
