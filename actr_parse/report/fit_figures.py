"""Figures of a Bayesian fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator, StrMethodFormatter

from actr_parse.arrays import Floats
from actr_parse.report.reading import label_words
from actr_parse.report.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    PALETTE,
    SKY,
    WIDTH_IN,
    legend_above,
    panels,
    shortened,
)  # fmt: skip

Draws = Mapping[str, Floats]
_TRACE_POINTS = 400
_SCATTER_POINTS = 3000
_MAX_WORDS = 30


def _parameter_panels(draws: Draws) -> tuple[Figure, list[Any]]:
    few = len(draws) <= 4
    figure, axes = panels(len(draws), 4 if few or len(draws) > 6 else 3, 2.1 if few else 1.35)
    for panel, name in zip(axes, draws, strict=True):
        panel.set_title(shortened(name, 26), size=11 if few else 9, y=1)
        panel.tick_params(labelsize=8)
        panel.xaxis.set_major_locator(MaxNLocator(4))
    return figure, axes


def posterior_figure(draws: Draws, prior_draws: Draws) -> Figure:
    """Histograms with the 95% interval, and the prior's density over the same range."""
    figure, axes = _parameter_panels(draws)
    for panel, (name, values) in zip(axes, draws.items(), strict=True):
        first, low, high, last = np.percentile(values, [0.1, 2.5, 97.5, 99.9])
        edges = np.histogram_bin_edges(values, 36, (first, last))
        density = np.histogram(values, edges, density=True)[0]
        panel.stairs(density, edges, fill=True, color=SKY, label="posterior")
        panel.plot([low, high], [0, 0], color=INK, linewidth=3, clip_on=False, label="95% interval")
        if name in prior_draws:
            prior, coarse = np.ravel(prior_draws[name]), edges[::4]
            heights = np.histogram(prior, coarse)[0] / len(prior) / np.diff(coarse)
            panel.plot((coarse[1:] + coarse[:-1]) / 2, heights, "--", color=ORANGE, label="prior")
        panel.set(yticks=[], ylim=(0, None))
        panel.spines["left"].set_visible(False)
    legend_above(figure)
    return figure


def trace_figure(draws: Draws) -> Figure:
    figure, axes = _parameter_panels(draws)
    for panel, chains in zip(axes, draws.values(), strict=True):
        steps = np.arange(0, chains.shape[1], max(1, chains.shape[1] // _TRACE_POINTS))
        lines = [np.column_stack([steps, chain[steps]]) for chain in chains]
        panel.add_collection(LineCollection(lines, colors=PALETTE, linewidths=0.5, alpha=0.7))
        panel.autoscale_view()
        panel.yaxis.set_major_locator(MaxNLocator(3))
    figure.supxlabel("Draw", size=10)
    return figure


def agreement_figure(regions: pd.DataFrame) -> Figure:
    """Observed against predicted times: every word, and means in tenths of the predictions."""
    figure, (every, binned) = panels(2, 2, 3.7)
    dots = regions.iloc[:: 1 + len(regions) // _SCATTER_POINTS]
    many = len(dots) > 200
    every.plot(
        dots["predicted_ms"], dots["observed_ms"], "o", color=BLUE, mew=0, rasterized=many,
        ms=3 if many else 6, alpha=0.35 if many else 0.9,
    )  # fmt: skip
    every.set_title("Each word or region")
    bins = min(10, max(1, len(regions) // 3))
    groups = regions.groupby(
        (regions["predicted_ms"].rank(method="first") - 1) * bins // len(regions)
    )
    binned.errorbar(
        groups["predicted_ms"].mean(), groups["observed_ms"].mean(),
        2 * groups["observed_ms"].sem().fillna(0), fmt="o", color=BLUE,
    )  # fmt: skip
    binned.set_title(f"Means of {bins} groups by prediction, ± 2 SE")
    for panel in (every, binned):
        centre = regions["predicted_ms"].mean()
        panel.axline((centre, centre), slope=1, color=GREY, linewidth=0.8, linestyle="--")
        panel.set(xlabel="Predicted (ms)", ylabel="Observed (ms)")
    return figure


def passages_figure(regions: pd.DataFrame) -> Figure:
    """Observed and predicted times along the first items."""
    keys = [name for name in ("item", "condition") if name in regions]
    groups = regions.groupby(keys, sort=False, dropna=False).indices
    passages = [regions.iloc[rows[:_MAX_WORDS]] for rows in sorted(groups.values(), key=min)[:2]]
    columns = 2 if max(map(len, passages)) <= 12 else 1
    figure, axes = panels(len(passages), columns, 2.7, sharey=True)
    for panel, own in zip(axes, passages, strict=True):
        places = np.arange(len(own))
        if "low_ms" in own:
            low, high = own["low_ms"], own["high_ms"]
            panel.fill_between(places, low, high, color=SKY, alpha=0.3, lw=0, label="95% interval")
        panel.plot(places, own["predicted_ms"], "o-", color=BLUE, ms=4, label="predicted")
        panel.plot(places, own["observed_ms"], "o", color=INK, ms=5, label="observed")
        label_words(panel, own["word"].tolist(), [], WIDTH_IN / min(columns, len(passages)))
        item = str(own["item"].iloc[0])
        extra = [str(value) for value in own[keys[1:]].iloc[0] if str(value) not in item]
        panel.set_title(shortened(", ".join([f"Item {item}", *extra]), 45))
    for panel in axes[::columns]:
        panel.set_ylabel("Reading time (ms)")
    legend_above(figure)
    return figure


def predictive_figure(replicates: Draws) -> Figure:
    """The data's distribution among those simulated from the prior and from the posterior."""
    figure, axes = panels(2, 2, 3.0, sharey=True)
    observed = replicates["observed"]
    shares = np.arange(1, len(observed) + 1) / (len(observed) + 1)
    for panel, source in zip(axes, ("prior", "posterior"), strict=True):
        curves = replicates[source]
        lines = [np.column_stack([curve, shares]) for curve in curves]
        panel.add_collection(LineCollection(lines, colors=SKY, linewidths=0.7, alpha=0.35))
        panel.plot([], [], color=SKY, label="simulated data sets")
        panel.plot(observed, shares, color=INK, linewidth=2, label="observed")
        # A wide prior simulates the odd hour-long word, which would flatten all the rest.
        low = min(observed[0], np.nanpercentile(curves[:, 0], 10))
        high = max(observed[-1], min(np.nanpercentile(curves[:, -1], 90), 10 * observed[-1]))
        if high > 6 * low > 0:
            panel.set_xscale("log")
            panel.xaxis.set_major_locator(
                FixedLocator(np.outer(10.0 ** np.arange(7), [1, 3]).ravel().tolist())
            )
            panel.xaxis.set_minor_locator(NullLocator())
            panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        panel.set(xlim=(low * 0.95 - 1, high * 1.05), xlabel="Reading time (ms)")
        panel.set_title(f"From the {source}")
        panel.grid(color=PALE, linewidth=0.5)
    axes[0].set_ylabel("Share of times that are shorter")
    legend_above(figure)
    return figure
