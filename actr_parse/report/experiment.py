"""The page that `experiment` writes."""

from collections.abc import Mapping
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from actr_parse.analysis.experiment import ESTIMATE, Simulated
from actr_parse.reading.task import Task
from actr_parse.report.page import Alert, Facts, Headlines, Page, Plot, Section, Table
from actr_parse.report.style import BLUE, GREY, INK, PALETTE, legend_above, panels, shortened
from actr_parse.report.trees import trees_section

_MOST_LINES, _MOST_PANELS, _OFFSETS = 12, 12, (-5, 6)
_FORMATS = dict.fromkeys([*ESTIMATE, "observed_ms", "readers_ms", "readers_se"], "z.1f")
_UNCONVERGED = Alert(
    "Do not rely on these effects",
    ["The model's parameters come from a fit that did not converge. Fit again with more --draws."],
)
_INTERVALS = "95% intervals are over items and runs, and over the posterior if the model has one."


def _shown(table: pd.DataFrame, place: str) -> pd.DataFrame:
    return table[table[place].between(*_OFFSETS)] if place == "offset" else table


def _bars(rows: pd.DataFrame) -> list[pd.Series]:
    return [rows["mean_ms"] - rows["low_ms"], rows["high_ms"] - rows["mean_ms"]]


def conditions_figure(conditions: pd.DataFrame, place: str) -> Figure:
    """Regions across and a line for each condition; readers' means, if any, in a second panel."""
    table, has_readers = _shown(conditions, place), "observed_ms" in conditions
    figure, axes = panels(1 + has_readers, 2, 4.0, sharey=True)
    lines = list(table.groupby("condition", sort=False))[:_MOST_LINES]
    shifts = np.linspace(-0.12, 0.12, len(lines)) if len(lines) > 1 else [0.0]
    for (name, rows), shift, colour, mark in zip(lines, shifts, cycle(PALETTE), cycle("os^Dv")):
        look: dict[str, Any] = {"color": colour, "marker": mark, "ms": 5, "elinewidth": 0.9}
        across = rows[place] + shift
        axes[0].errorbar(across, rows["mean_ms"], _bars(rows), label=shortened(name, 24), **look)
        if has_readers:
            axes[1].errorbar(across, rows["observed_ms"], 2 * rows["observed_se"].fillna(0), **look)
    labels = table.groupby(place)["words"].first()
    for panel, title in zip(axes, ("Model", "Readers, ± 2 SE"), strict=False):
        names = [f"{shortened(words, 20)} ({at})" for at, words in labels.items()]
        panel.set_xticks(labels.index, names, rotation=30, ha="right", rotation_mode="anchor")
        panel.set(title=title, xlabel=f"First item's words ({place})")
    axes[0].set_ylabel("Reading time (ms)")
    legend_above(figure)
    return figure


def contrasts_figure(contrasts: pd.DataFrame, place: str) -> Figure:
    groups = list(_shown(contrasts, place).groupby("contrast", sort=False))[:_MOST_PANELS]
    figure, axes = panels(len(groups), 2, 2.3, sharex=True, sharey=True)
    for panel, (name, rows) in zip(axes, groups, strict=True):
        panel.axhline(0, color=GREY, linewidth=0.8)
        panel.errorbar(rows[place], rows["mean_ms"], _bars(rows), fmt="o-", color=BLUE, ms=4)
        panel.set_title(shortened(name, 62), size=9)
        panel.set_xticks(rows[place])
    figure.supxlabel(place.capitalize(), size=10)
    figure.supylabel("Difference (ms)", size=10)
    return figure


def benchmark_figure(table: pd.DataFrame) -> Figure:
    """Small effects get a panel of their own."""
    is_small = table["readers_se"] < 8
    groups = [rows for _, rows in table.groupby(is_small)]
    figure, axes = panels(len(groups), 1, 2.6)
    for panel, rows in zip(axes, groups, strict=True):
        down = np.arange(len(rows))
        panel.axvline(0, color=GREY, linewidth=0.8)
        readers = rows["readers_ms"], down + 0.14, None, 2 * rows["readers_se"]
        panel.errorbar(*readers, fmt="s", color=INK, label="readers, ± 2 SE")
        panel.errorbar(
            rows["mean_ms"], down - 0.14, None, _bars(rows), "o", color=BLUE, label="model"
        )
        panel.set_yticks(down, rows["finding"] + np.where(rows["fitted_to"], " (fitted)", ""))
        panel.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Effect (ms)")
    legend_above(figure)
    return figure


def _benchmark_section(table: pd.DataFrame) -> Section:
    hits = f"{table['within_2_se'].sum()} of {len(table)}", "findings are met within 2 SE"
    fitted = f"{table['fitted_to'].sum()}", "of them all were among the data fitted"
    caption = f"The model reads model-written sentences, not the original items. {_INTERVALS}"
    plot = Plot("benchmark", partial(benchmark_figure, table), caption)
    listed = Table(table.drop(columns="contrast"), formats=_FORMATS)
    return Section("The classic findings", [Headlines([hits, fitted]), plot, listed])


def _retrievals_section(retrievals: pd.DataFrame, simulated: Simulated) -> Section:
    """An outcome is named by its own place, and by the first item's word there."""
    design, place = simulated.design, simulated.design.place
    words = simulated.reading.words[["item", "zone"]].assign(source=design.places)
    rows = retrievals.merge(words.rename(columns={"zone": "retrieved_zone"}), how="left")
    rows["source"] = rows["source"].astype("Int64").astype(object).fillna(rows["retrieved"])
    keys = ["condition", place]
    table = rows.groupby([*keys, "source"], sort=False, as_index=False).agg(
        at=("word", "first"), retrieved=("retrieved", "first"), share=("share", "sum")
    )
    table["share"] /= table.groupby(keys)["share"].transform("sum")
    table = table[table["share"] >= 0.001]
    if place == "offset" and (table[place] == 0).any():
        table = table[table[place] == 0]
    caption = "The share of searches with each outcome, over items. retrievals.csv has every item."
    shown = table[[*keys, "at", "retrieved", "share"]]
    return Section("What was retrieved", [Table(shown, caption, {"share": ".3f"})])


def closing_section(task: Task) -> Section:
    model, parser = task.model, task.parser
    facts = {
        "model": f"{model.name}. {model.file.about}",
        "parser": f"{parser.name}, SHA-256 {parser.sha256}",
        "parameters": "; ".join(f"{name} = {x:.4g}" for name, x in model.values().items()),
    }
    return Section("How it was made", [Facts(facts)])


def page_of(title: str, task: Task, sections: list[Section]) -> Page:
    alert = None if task.model.converged else _UNCONVERGED
    return Page(title, f"As read by the ACT-R model “{task.model.name}”", sections, alert)


def experiment_page(
    simulated: Simulated, tables: Mapping[str, pd.DataFrame], brief: bool = False
) -> Page:
    """A `brief` page suits a notebook cell."""
    place, task = simulated.design.place, simulated.task
    conditions, contrasts = tables["conditions"], tables["contrasts"]
    if "benchmark" in tables:
        sections = [_benchmark_section(tables["benchmark"])]
    else:
        plot = Plot("conditions", partial(conditions_figure, conditions, place), _INTERVALS)
        sections = [Section("Conditions", [*task.notes, plot])]
    if len(contrasts) and "benchmark" not in tables:
        plot = Plot("contrasts", partial(contrasts_figure, contrasts, place), _INTERVALS)
        near = contrasts[contrasts[place].between(0, 2)] if place == "offset" else contrasts
        sections.append(Section("Contrasts", [plot, Table(near, formats=_FORMATS)]))
    if len(tables["retrievals"]):
        sections.append(_retrievals_section(tables["retrievals"], simulated))
    if not brief:
        sections += [trees_section(task), closing_section(task)]
    return page_of("An experiment", task, sections)
