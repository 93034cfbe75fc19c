"""The page that compares predictors of reading time."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from actr_parse.analysis.diamond import BASELINE, Diamond, model_name
from actr_parse.report.page import Alert, Facts, Page, Plot, Section, Table
from actr_parse.report.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    legend_above,
    panels,
    shortened,
)

SIGNIFICANT = 0.05
_TENTHS = dict.fromkeys(
    ("log_likelihood", "gain", "aic", "chi_squared", "held_out_gain", "held_out_difference"), ",.1f"
)


def _p_text(p: float) -> str:
    return "p < 1e-300" if p < 1e-300 else f"p = {p:.2g}"


def _test_text(test: Any, separator: str) -> str:
    verdict = _p_text(test.p) if test.converged else "not converged"
    return f"{test.gain:+,.1f}{separator}{verdict}"


def diamond_figure(result: Diamond) -> Figure:
    """The four models of two predictors, and the likelihood-ratio test along each edge."""
    first, second = result.tests["predictor"].unique()
    both = model_name((first, second))
    corners = {
        BASELINE: (0, 0, "Baseline"),
        model_name((first,)): (-1, 1, f"+ {shortened(first, 24)}"),
        model_name((second,)): (1, 1, f"+ {shortened(second, 24)}"),
        both: (0, 2, "+ both"),
    }
    figure, (axes,) = panels(1, 1, 4.4)
    boxes = {}
    for model in result.models.itertuples():
        x, y, label = corners[model.model]
        flag = "" if model.converged else "\nnot converged"
        flag += "\nsingular fit" if model.singular else ""
        boxes[model.model] = axes.text(
            x, y, f"{label}\nlog-likelihood {model.log_likelihood:,.1f}{flag}".replace(" -", " −"),
            ha="center", va="center", linespacing=1.4,
            bbox={"boxstyle": "round,pad=0.6", "facecolor": "#f3f6f9", "edgecolor": PALE},
        )  # fmt: skip
    for test in result.tests.itertuples():
        larger = model_name((test.predictor,)) if test.added_to == BASELINE else both
        start, end = (np.array(corners[name][:2]) for name in (test.added_to, larger))
        clear = test.converged and test.p < SIGNIFICANT
        colour = BLUE if test.predictor == first else ORANGE
        arrow = {
            "arrowstyle": "-|>", "color": colour, "linewidth": 2.2 if clear else 1,
            "linestyle": "-" if clear else "--", "shrinkA": 5, "shrinkB": 5,
            "patchA": boxes[test.added_to].get_bbox_patch(),
            "patchB": boxes[larger].get_bbox_patch(),
        }  # fmt: skip
        axes.annotate("", end, start, arrowprops=arrow, zorder=4)
        x, y = (start + end) / 2
        axes.text(
            x * 1.15, y + 0.06 * np.sign(y - 1),
            f"{shortened(test.predictor, 24)}: {_test_text(test, chr(10))}",
            ha="right" if x < 0 else "left", va="bottom" if y > 1 else "top",
            color=INK if clear else GREY,
        )  # fmt: skip
    axes.set(xlim=(-1.7, 1.7), ylim=(-0.3, 2.3))
    axes.set_axis_off()
    return figure


def gains_figure(tests: pd.DataFrame) -> Figure:
    alone = tests[tests["added_to"] == BASELINE].sort_values("gain", ascending=False)
    series = [("over the baseline", alone, BLUE)]
    if len(alone) > 1:
        last = tests[tests["added_to"] != BASELINE].set_index("predictor", drop=False)
        series.append(("over the baseline and the others", last.loc[alone["predictor"]], ORANGE))
    figure, (axes,) = panels(1, 1, 0.8 + 0.6 * len(alone))
    places, height = np.arange(len(alone)), 0.8 / len(series)
    for n, (label, rows, colour) in enumerate(series):
        offset = (n - (len(series) - 1) / 2) * height
        bars = axes.barh(places + offset, rows["gain"], height, color=colour, label=label)
        axes.bar_label(bars, [_test_text(t, ", ") for t in rows.itertuples()], padding=4, size=9)
    axes.set_yticks(places, [shortened(name, 30) for name in alone["predictor"]])
    axes.set(ylim=(len(alone) - 0.4, -0.6), xlabel="Gain in log-likelihood")
    axes.margins(x=0.25)
    legend_above(figure)
    return figure


def predictors_page(result: Diamond, facts: Mapping[str, str]) -> Page:
    models, tests = result.models, result.tests
    mixed = "held_out_gain" not in tests
    blocks: list[Any] = []
    noted = models[models["notes"] != ""]
    if len(noted):
        heading = "Read with care" if models["converged"].all() else "Not every model converged"
        blocks.append(Alert(heading, list(noted["model"] + ": " + noted["notes"] + ".")))
    if tests["predictor"].nunique() == 2:
        caption = (
            "Each arrow adds one predictor, with its gain in log-likelihood and the p of a "
            f"likelihood-ratio test. A dashed arrow has p above {SIGNIFICANT}."
        )
        blocks.append(Plot("diamond", partial(diamond_figure, result), caption))
    caption = "What each predictor adds, with the p of a likelihood-ratio test."
    blocks.append(Plot("gains", partial(gains_figure, tests), caption))
    flags = [] if mixed else ["converged", "singular"]
    caption = (
        "All models have the same random effects, and differ in their fixed effects."
        if mixed
        else "Held-out gains are cross-validated, and their permutation test exchanges whole "
        "sentences. Prefer it to p, which takes neighbouring words' errors to be independent."
    )
    blocks.append(_table(tests.drop(columns=["chi_squared", *flags]), caption))
    if len(result.pairs):
        caption = "Each predictor's own model against another's: positive if the first is better."
        blocks.append(_table(result.pairs, caption))

    def of_full(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["model"] == models["model"].iloc[-1]].drop(columns="model")

    caption = "Fixed effects; p is from the normal distribution." if mixed else ""
    estimates = [_table(of_full(result.coefficients), caption)]
    if mixed:
        estimates.append(_table(of_full(result.random_effects), "Random effects."))
    sections = [
        Section("What each predictor adds", blocks),
        Section("Models", [_table(models.drop(columns=["notes", "formula", *flags]), "")]),
        Section("The full model", estimates),
        Section("What was compared", [Facts(facts)]),
    ]
    return Page("Which predictor explains what?", facts["Method"], sections)


def _table(frame: pd.DataFrame, caption: str) -> Table:
    formats = {**_TENTHS, "held_out_r2": ".4f", "t": ".2f", "p": ".2g", "permutation_p": ".2g"}
    spaced = {name: name.replace("held_out", "held-out").replace("_", " ") for name in frame}
    return Table(
        frame.rename(columns=spaced),
        caption,
        {spaced[n]: formats[n] for n in frame if n in formats},
    )
