"""The reading times of the named corpora, before any trimming."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from actr_parse.data.corpora import corpus_path, natural_stories
from actr_parse.data.corpora.catalogue import DERIVED
from actr_parse.data.layout.rows import locate
from actr_parse.data.observed import ReadingTimes
from actr_parse.data.recordings.assemble import Hints, assemble, tied
from actr_parse.data.recordings.files import from_paths, with_files
from actr_parse.data.tables.cells import numbers
from actr_parse.data.tables.read import read_columns, read_table
from actr_parse.errors import InputError

# The measures of each corpus, its default first.
MEASURES = {
    "natural-stories": ("self-paced",),
    "natural-stories-readers": ("self-paced",),
    "natural-stories-readers-full": ("self-paced",),
    "grodner-gibson": ("self-paced",),
    "npz-digging-in": ("self-paced",),
    "sturt-replication": ("self-paced",),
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


def from_corpus(name: str, hints: Hints) -> ReadingTimes:
    """`name` may end in a measure, as in `ucl:go-past`."""
    corpus, _, suffix = name.partition(":")
    if corpus not in MEASURES:
        raise InputError(
            f"'{corpus}' has no reading times by word. These do: {', '.join(MEASURES)}."
        )
    if suffix and hints.measure not in (None, suffix):
        raise InputError(f"'{name}' asks for one measure, and the option for '{hints.measure}'.")
    measure = suffix or hints.measure or MEASURES[corpus][0]
    if measure not in MEASURES[corpus]:
        raise InputError(f"'{corpus}' has no {measure} times, only {', '.join(MEASURES[corpus])}.")
    if hints.columns or hints.text is not None or (hints.experiments and corpus != "vslk-2010"):
        raise InputError(f"'{corpus}' takes no column mapping, stimuli or choice of experiments.")
    if hints.encoding or hints.sheet:
        raise InputError(f"'{corpus}' is a named corpus, and takes no --encoding or --sheet.")
    if corpus.startswith("natural-stories"):
        return _stories(corpus, hints.alignment)
    if corpus == "vslk-2010":
        path = corpus_path(corpus) / "E1_EN_SPR/data/data.txt"
        return from_paths([path], replace(hints, measure=measure))
    if corpus in DERIVED:
        path = corpus_path(corpus) / DERIVED[corpus]
        table = (_digging_in if corpus == "npz-digging-in" else _sturt_replication)(path)
        times = assemble(table.drop(columns="cell"), str(path), measure, hints)
        rows = times.observations.assign(cell=pd.factorize(table["cell"])[0])
        return with_files(replace(times, observations=rows), path)
    reader = {"grodner-gibson": _grodner_gibson, "ucl": _ucl, "provo": _provo}[corpus]
    table, path = reader(corpus_path(corpus), measure)
    return with_files(assemble(table, str(path), measure, hints), path)


def _stories(name: str, alignment: str) -> ReadingTimes:
    is_means = name == "natural-stories"
    table, path = natural_stories.means(alignment) if is_means else natural_stories.trials(name)
    text = natural_stories.stories()
    return with_files(ReadingTimes(text, tied(table, *locate(table, text, str(path)))), path)


def _grodner_gibson(folder: Path, _: str) -> tuple[pd.DataFrame, Path]:
    """The rows have no words. Positions 3 to 8 are alike in all items, so one pair stands in."""
    path = folder / "df_gg05_complete.rda"
    trials = read_columns(path, "condition", "word_position", "RT")
    zone = numbers(trials, "word_position", path, whole=True)
    times = numbers(trials, "RT", path)[zone.between(3, 8)]
    means = times.groupby([trials["condition"], zone.rename("zone")]).agg(rt="mean", se="sem")
    means = means.reset_index().sort_values(["condition", "zone"], ascending=[False, True])
    return read_table(means.assign(item=1, sentence=means["condition"].map(RELATIVE_CLAUSES))), path


def _digging_in(path: Path) -> pd.DataFrame:
    """Sentences that go on after the verb, at the words around it that all items have.

    Item 3 is left out, as it resembles one of SAP's, which are kept for testing.
    """
    design = ["item", "length", "finality", "resolution", "word_index", "roi"]
    table = read_columns(path, *design, "word", "mean_rt", "sentence")
    is_near = numbers(table, "roi", path).between(-4, 2)
    table = table[is_near & (table["finality"] == "nonfinal") & (table["item"] != "3")]
    condition = table["length"] + "-" + table["resolution"].replace("none", "ambiguous")
    return table[["item", "word", "sentence"]].assign(
        condition=condition,
        zone=(numbers(table, "word_index", path, whole=True) + 1).astype(str),
        rt=table["mean_rt"],
        cell=condition + " " + table["roi"],
    )


def _sturt_replication(path: Path) -> pd.DataFrame:
    table = read_columns(path, "subj", "item", "construction", "ambiguity", "region", "text", "rt")
    condition = table["construction"] + "-" + table["ambiguity"]
    return table[["item", "rt"]].assign(
        subject=table["subj"],
        condition=condition,
        zone=table["region"],
        word=table["text"].str.replace("%2C", ","),
        cell=condition + " " + table["region"],
    )


def _ucl(folder: Path, measure: str) -> tuple[pd.DataFrame, Path]:
    """The file's own `item` is the left context, and its rows are shuffled."""
    path = folder / "all_measures.csv"
    table = read_columns(
        path, "sent_id", "context_length", "word", "sentence", _UCL_COLUMNS[measure]
    )
    item, before = (numbers(table, name, path, whole=True) for name in table.columns[:2])
    table = table.set_axis(["item", "zone", "word", "sentence", "rt"], axis=1)
    return table.assign(zone=(before + 1).astype(str)).iloc[np.lexsort((before, item))], path


def _provo(folder: Path, _: str) -> tuple[pd.DataFrame, Path]:
    path = folder / "provo-gpt2-small.tsv"
    table = read_columns(path, "text_id", "word_id", "word", "time")
    table = table.set_axis(["item", "zone", "word", "rt"], axis=1)
    # Two apostrophes and a dash were garbled on their way through a tokeniser.
    return table.assign(word=table["word"].str.replace("Ãķ", "’").str.replace("Ãĳ", "—")), path
