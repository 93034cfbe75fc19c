"""The page that `demo` writes."""

import pandas as pd

from actr_parse.analysis.garden_path import Contrasts
from actr_parse.fitting.result import FitRecord
from actr_parse.report import garden_path
from actr_parse.report.fit import (
    convergence_alert,
    evidence_sections,
    record_section,
    result_section,
)
from actr_parse.report.page import Facts, Page, Section, Table

_GARDEN_PATHS = (
    "A simulated reader gets four classic garden-path sentences as plain text, one word at a time. "
    "Each has a control that is disambiguated early. The parser has no grammar: every step is an "
    "ACT-R retrieval from a memory of steps seen in a treebank."
)
_FIT = (
    "Grodner & Gibson (2005) had people read subject and object relatives, such as “The reporter "
    "who sent the photographer / who the photographer sent to the editor hoped for a story”. Here "
    "the same model is fitted to their twelve mean times for words 3 to 8, with only its basic "
    "timing parameters left free. "
    "Twelve means show how a fit works; they are too few to test a model."
)
_NEXT = {
    "Read your own text": 'actr-parse read "The old man the boats." --trace',
    "Run your own garden paths": "actr-parse garden-path items.csv --out paths",
    "Fit a corpus": "actr-parse fit natural-stories --out stories",
    "Fit your own reading times": "actr-parse fit results.csv --out mine",
}


def traced_events(paths: Contrasts) -> pd.DataFrame:
    """The events of the sentence that the page looks into, in order of time."""
    row = garden_path.featured_pairs(paths)["ambiguous"].iloc[0]
    events = paths.events[paths.events["item"] == paths.words["item"].iloc[row]]
    events = events[events["end_ms"] > events["start_ms"]]
    events = events.join(paths.words[["word", "offset"]], on="row")
    columns = ["start_ms", "end_ms", "word", "offset", "module", "name", "process"]
    return events.sort_values("start_ms", kind="stable")[columns].reset_index(drop=True)


def demo_page(paths: Contrasts, trace: pd.DataFrame, fit: FitRecord) -> Page:
    effects, profiles = garden_path.overview_sections(paths)
    timing, parse = garden_path.mechanism_sections(paths)
    estimates = result_section(fit)
    times = {"start_ms": ",.1f", "end_ms": ",.1f"}
    caption = "Every event at the critical word. trace.csv has the whole sentence."
    events = Table(trace[trace["offset"] == 0].drop(columns="offset"), caption, times)
    sections = [
        Section("Garden paths", [_GARDEN_PATHS, *effects.blocks, *profiles.blocks]),
        Section("One sentence, traced", [*timing.blocks, events]),
        parse,
        garden_path.pair_trees_section(paths),
        Section("A Bayesian fit", [_FIT, *estimates.blocks]),
        *evidence_sections(fit),
        record_section(fit),
        Section("What next", [Facts(_NEXT)]),
    ]
    subtitle = "From a memory of parsing steps to reading times to a Bayesian fit"
    return Page("A tour of actr-parse", subtitle, sections, convergence_alert(fit))
