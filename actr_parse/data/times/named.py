"""The reading times of the named corpora, before any trimming."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from actr_parse.data.corpora import corpus_path, natural_stories
from actr_parse.data.tables import numbers, read_table, require
from actr_parse.data.times.recordings import Hints, Recording, from_files, from_table
from actr_parse.errors import InputError

# The measures of each corpus, its default first.
MEASURES = {
    "natural-stories": ("self-paced",),
    "natural-stories-readers": ("self-paced",),
    "natural-stories-readers-full": ("self-paced",),
    "grodner-gibson": ("self-paced",),
    "vslk-2010": ("self-paced",),
    "ucl": ("self-paced", "first-pass", "go-past"),
    "provo": ("first-pass",),
}
RELATIVE_CLAUSES = {
    "subjgap": "The reporter who sent the photographer to the editor hoped for a story.",
    "objgap": "The reporter who the photographer sent to the editor hoped for a story.",
}
_UCL_COLUMNS = {
    "self-paced": "self_paced_reading_time",
    "first-pass": "RTfirstpass",
    "go-past": "RTgopast",
}


def named_recording(name: str, measure: str | None, alignment: str, hints: Hints) -> Recording:
    """`name` may end in a measure, as in `ucl:go-past`."""
    corpus, _, suffix = name.partition(":")
    if corpus not in MEASURES:
        raise InputError(
            f"'{corpus}' has no reading times by word. These do: {', '.join(MEASURES)}."
        )
    if suffix and measure and suffix != measure:
        raise InputError(f"'{name}' asks for one measure, and the option for '{measure}'.")
    measure = suffix or measure or MEASURES[corpus][0]
    if measure not in MEASURES[corpus]:
        raise InputError(f"'{corpus}' has no {measure} times, only {', '.join(MEASURES[corpus])}.")
    if hints.columns or hints.text is not None or (hints.experiments and corpus != "vslk-2010"):
        raise InputError(f"'{corpus}' takes no column mapping, stimuli or choice of experiments.")
    if hints.encoding or hints.sheet:
        raise InputError(f"'{corpus}' is a named corpus, and takes no --encoding or --sheet.")
    if corpus.startswith("natural-stories"):
        return _stories(corpus, alignment)
    if corpus == "vslk-2010":
        return from_files([corpus_path(corpus) / "E1_EN_SPR/data/data.txt"], measure, hints)
    readers: dict[str, Callable[[Path, str], tuple[pd.DataFrame, Path]]] = {
        "grodner-gibson": _grodner_gibson,
        "ucl": _ucl,
        "provo": _provo,
    }
    table, path = readers[corpus](corpus_path(corpus), measure)
    return from_table(table, [path], measure)


def _stories(name: str, alignment: str) -> Recording:
    is_means = name == "natural-stories"
    table, path = natural_stories.means(alignment) if is_means else natural_stories.trials(name)
    return Recording.on_text(table, natural_stories.stories(), [path], "self-paced")


def _columns(path: Path, *names: str) -> pd.DataFrame:
    table = read_table(path, names)
    require(table, names, path)
    return table[list(names)]


def _grodner_gibson(folder: Path, _: str) -> tuple[pd.DataFrame, Path]:
    """The rows have no words. Positions 3 to 8 are alike in all items, so one pair stands in."""
    path = folder / "df_gg05_complete.rda"
    trials = _columns(path, "condition", "word_position", "RT")
    zone = numbers(trials, "word_position", path, whole=True)
    times = numbers(trials, "RT", path)[zone.between(3, 8)]
    means = times.groupby([trials["condition"], zone.rename("zone")]).agg(rt="mean", se="sem")
    means = means.reset_index().sort_values(["condition", "zone"], ascending=[False, True])
    return read_table(means.assign(item=1, sentence=means["condition"].map(RELATIVE_CLAUSES))), path


def _ucl(folder: Path, measure: str) -> tuple[pd.DataFrame, Path]:
    """The file's own `item` is the left context, and its rows are shuffled."""
    path = folder / "all_measures.csv"
    table = _columns(path, "sent_id", "context_length", "word", "sentence", _UCL_COLUMNS[measure])
    item, before = (numbers(table, name, path, whole=True) for name in table.columns[:2])
    table = table.set_axis(["item", "zone", "word", "sentence", "rt"], axis=1)
    return table.assign(zone=(before + 1).astype(str)).iloc[np.lexsort((before, item))], path


def _provo(folder: Path, _: str) -> tuple[pd.DataFrame, Path]:
    path = folder / "provo-gpt2-small.tsv"
    table = _columns(path, "text_id", "word_id", "word", "time")
    table = table.set_axis(["item", "zone", "word", "rt"], axis=1)
    # Two apostrophes and a dash were garbled on their way through a tokeniser.
    return table.assign(word=table["word"].str.replace("Ãķ", "’").str.replace("Ãĳ", "—")), path
