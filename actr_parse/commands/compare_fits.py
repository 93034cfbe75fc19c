"""Rank fits of the same reading times by how well each predicts left-out ones."""

from collections.abc import Mapping

import pandas as pd

from actr_parse.commands.outputs import Output, input_paths
from actr_parse.data.tables import write_table
from actr_parse.files import StrPath
from actr_parse.fitting.comparison import cautions, rank_by_loo
from actr_parse.fitting.result import FitRecord
from actr_parse.progress import say

Saved = FitRecord | StrPath


def _by_name(fits: tuple) -> dict[str, FitRecord]:
    if len(fits) == 1 and isinstance(fits[0], list | tuple):
        fits = tuple(fits[0])
    if len(fits) == 1 and isinstance(fits[0], Mapping):
        pairs = list(fits[0].items())
    else:
        pairs = [(fit.model.name if isinstance(fit, FitRecord) else str(fit), fit) for fit in fits]
    named = {}
    for number, (name, fit) in enumerate(pairs, 1):
        unique = f"{name} ({number})" if name in named else name
        named[unique] = fit if isinstance(fit, FitRecord) else FitRecord.load(fit)
    return named


def compare_fits(
    *fits: Saved | list[Saved] | Mapping[str, Saved], out: StrPath | None = None
) -> pd.DataFrame:
    """Rank fits of the same data by PSIS-LOO, with the best first.

    Give fits or their folders one by one, as a list, or as a dict that names them.
    """
    named = _by_name(fits)
    inputs = input_paths(fits, [getattr(fit, "folder", None) for fit in named.values()])
    if out is not None:
        Output(out, "compare-fits", inputs).check()
    table, doubts = rank_by_loo(named), cautions(named)
    for doubt in doubts:
        say(f"warning: {doubt}")
    if out is not None:
        from actr_parse.report.comparison import write_comparison_report

        with Output(out, "compare-fits", inputs).folder() as folder:
            write_table(table, folder / "comparison.csv")
            write_comparison_report(table, folder, doubts)
    return table
