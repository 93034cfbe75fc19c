"""Rank fits of the same reading times by how well each predicts left-out ones."""

from collections.abc import Mapping

import pandas as pd

from actr_parse.data.tables import write_table
from actr_parse.files import StrPath, atomic_folder
from actr_parse.fitting.comparison import rank_by_loo
from actr_parse.fitting.result import HIGH_PARETO_K, Fit
from actr_parse.progress import say

Saved = Fit | StrPath


def _by_name(fits: tuple) -> dict[str, Fit]:
    if len(fits) == 1 and isinstance(fits[0], list | tuple):
        fits = tuple(fits[0])
    if len(fits) == 1 and isinstance(fits[0], Mapping):
        pairs = list(fits[0].items())
    else:
        pairs = [(fit.model.name if isinstance(fit, Fit) else str(fit), fit) for fit in fits]
    named = {}
    for number, (name, fit) in enumerate(pairs, 1):
        unique = f"{name} ({number})" if name in named else name
        named[unique] = fit if isinstance(fit, Fit) else Fit.load(fit)
    return named


def compare_fits(
    *fits: Saved | list[Saved] | Mapping[str, Saved], out: StrPath | None = None
) -> pd.DataFrame:
    """PSIS-LOO of fits or their folders, given singly, as a list or by name; the best first."""
    table = rank_by_loo(_by_name(fits))
    for row in table.itertuples():
        if not row.converged:
            say(f"warning: {row.fit} did not converge, so its rank cannot be trusted.")
        if row.high_pareto_k:
            say(
                f"warning: in {row.fit}, LOO is unreliable for {row.high_pareto_k} observations "
                f"(Pareto k above {HIGH_PARETO_K})."
            )
    if out is not None:
        from actr_parse.report.comparison import write_comparison_report

        with atomic_folder(out) as folder:
            write_table(table, folder / "comparison.csv")
            write_comparison_report(table, folder)
    return table
