"""The page that ranks several fits by PSIS-LOO."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from actr_parse.report.page import Alert, Page, Plot, Section, Table
from actr_parse.report.style import BLUE, GREY, panels, shortened


def comparison_figure(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, 1, 0.8 + 0.45 * len(table))
    places = range(len(table))
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
    axes.errorbar(-table["elpd_diff"].abs(), places, xerr=2 * table["dse"], fmt="o", color=BLUE)
    axes.set_yticks(places, [shortened(name, 40) for name in table["fit"]])
    axes.set(
        ylim=(len(table) - 0.5, -0.5), xlabel="Expected log predictive density − the best fit's"
    )
    return figure


def comparison_page(table: pd.DataFrame, cautions: Sequence[str] = ()) -> Page:
    """A row per fit, named by a `fit` column or the index, with `elpd_diff` and `dse`."""
    table = table if "fit" in table else table.rename_axis("fit").reset_index()
    caption = (
        "How much worse each fit predicts left-out observations than the best one, with two "
        "standard errors of that difference. A line that crosses zero leaves the two undecided."
    )
    formats = dict.fromkeys(("elpd", "se", "elpd_diff", "dse"), ",.1f")
    blocks = [Plot("loo", partial(comparison_figure, table), caption), Table(table, "", formats)]
    subtitle = "Leave-one-out cross-validation by Pareto-smoothed importance sampling (PSIS-LOO)"
    alert = Alert("Read this ranking with care", cautions) if cautions else None
    return Page("Which fit predicts best?", subtitle, [Section("Ranking", blocks)], alert)


def write_comparison_report(
    table: pd.DataFrame, folder: Path, cautions: Sequence[str] = ()
) -> None:
    comparison_page(table, cautions).write(folder)
