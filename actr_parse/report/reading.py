"""Where a simulated reader's time goes: by word and process, and by module along a timeline."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle, pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from actr_parse.analysis.garden_path import time_parts
from actr_parse.report.page import Plot, Section
from actr_parse.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE,
    PINK,
    RED,
    SKY,
    WIDTH_IN,
    YELLOW,
    legend_above,
    panels,
    shortened,
)  # fmt: skip

MAX_WORDS = 28  # across the page
TIMELINE_WORDS = 4
# Grey for what is much the same at every word, so that the retrievals stand out. Bottom first.
_PROCESSES = {
    "key": "#cbd2d9", "rules": "#9aa5b1", "visual": SKY, "lexical": ORANGE, "parsing": BLUE,
    "wh": GREEN, "reanalysis": RED,
}  # fmt: skip
_SPARE = (PINK, YELLOW, "#6b4c9a", "#8c6239", INK)
_MODULE_ORDER = {"visual": 0, "procedural": 1, "manual": 3}  # retrieval buffers come third


def process_colours(words: pd.DataFrame, busy_only: bool = True) -> dict[str, str]:
    """Each process's colour, which is the same in every figure, in the order of stacking."""
    names = [part.removesuffix("_ms") for part in time_parts(words)]
    colours = _PROCESSES | dict(zip((n for n in names if n not in _PROCESSES), cycle(_SPARE)))
    busy = {name for name in names if not busy_only or words[f"{name}_ms"].abs().max() > 1e-6}
    return {name: colour for name, colour in colours.items() if name in busy}


def window(rows: Sequence[int], centre: int, size: int) -> list[int]:
    """At most `size` neighbouring rows, with `centre` as near their middle as can be."""
    start = min(rows.index(centre) - (size - 1) // 2, len(rows) - size)
    return list(rows[max(start, 0) :][:size])


def item_rows(words: pd.DataFrame, row: int) -> list[int]:
    return np.flatnonzero(words["item"] == words["item"].iloc[row]).tolist()


def label_words(axes: Any, words: Sequence[str], marked: Sequence[int], width_in: float) -> None:
    """Words along the x axis, slanted only if they would collide."""
    labels = [shortened(word) for word in words]
    neighbours = max((len(a) + len(b) for a, b in pairwise(labels)), default=0)
    crowded = neighbours / 2 * len(labels) > 10.5 * width_in
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(labels)), labels, **slant)
    axes.tick_params("x", length=0)
    for place in marked:
        axes.get_xticklabels()[place].set(color=RED, weight="bold")


def split_figure(
    words: pd.DataFrame, passages: Mapping[str, tuple[list[int], int | None]]
) -> Figure:
    """Stacked bars for each titled passage: its rows, and the one to mark if any."""
    figure, axes = panels(len(passages), 2, 3.0, sharey=True)
    colours = process_colours(words.iloc[[row for rows, _ in passages.values() for row in rows]])
    for panel, (title, (rows, marked)) in zip(axes, passages.items(), strict=True):
        shown = words.iloc[rows]
        bottom = np.zeros(len(rows))
        for name, colour in colours.items():
            heights = shown[f"{name}_ms"].to_numpy()
            panel.bar(range(len(rows)), heights, 0.75, bottom, color=colour, label=name)
            bottom = bottom + heights
        if "observed_ms" in shown and shown["observed_ms"].notna().any():
            panel.plot(shown["observed_ms"].to_numpy(), "o", color=INK, ms=4, label="observed")
        places = [] if marked is None else [rows.index(marked)]
        label_words(panel, shown["word"].tolist(), places, WIDTH_IN / min(len(passages), 2))
        panel.set_title(shortened(title, 45))
        panel.use_sticky_edges = False
        panel.set_ylim(bottom=0, auto=None)
    axes[0].set_ylabel("Reading time (ms)")
    legend_above(figure)
    return figure


def timeline_figure(words: pd.DataFrame, events: pd.DataFrame, rows: Sequence[int]) -> Figure:
    """What each ACT-R module does for the words in `rows`, which are neighbours in one item."""
    shown = events[events["row"].isin(rows) & (events["end_ms"] > events["start_ms"])]
    # A word appears when the key press for the one before it ends.
    appears_ms = words["predicted_ms"].iloc[item_rows(words, rows[0])].cumsum().shift(fill_value=0)
    origin = appears_ms[rows[0]]
    onsets = shown["start_ms"] - appears_ms[shown["row"]].to_numpy()
    usual = onsets.groupby([shown["module"], shown["name"]]).median().sort_values(kind="stable")
    modules = sorted({m for m, _ in usual.index}, key=lambda m: (_MODULE_ORDER.get(m, 2), m))
    lanes = sorted(usual.index, key=lambda lane: modules.index(lane[0]))

    figure, (axes,) = panels(1, 1, 1.1 + 0.24 * len(lanes))
    span = shown["end_ms"].max() - shown["start_ms"].min()
    colours = process_colours(words, busy_only=False)
    for process, own in shown.groupby("process", sort=False):
        axes.barh(
            [lanes.index(lane) for lane in zip(own["module"], own["name"], strict=True)],
            np.maximum(own["end_ms"] - own["start_ms"], span / 400), 0.7, own["start_ms"] - origin,
            color=colours.get(process, GREY), label=process,
        )  # fmt: skip
    for module in modules:
        places = [place for place, lane in enumerate(lanes) if lane[0] == module]
        axes.axhline(places[0] - 0.5, color=PALE, linewidth=0.8)
        axes.text(
            1.01, np.mean(places), shortened(module), weight="bold", va="center",
            transform=axes.get_yaxis_transform(),
        )  # fmt: skip
    for row, onset in (appears_ms[rows] - origin).items():
        axes.axvline(onset, color=GREY, linewidth=0.7, linestyle=":")
        axes.text(onset, -0.9, " " + shortened(words["word"].iloc[row]), size=12, weight="bold")
    axes.set_yticks(range(len(lanes)), [shortened(name, 34) for _, name in lanes], size=9)
    axes.use_sticky_edges = False
    axes.set(xmargin=0.01, xlabel="Time (ms)", ylim=(len(lanes) - 0.4, -1.8))
    axes.spines["left"].set_visible(False)
    axes.tick_params("y", length=0)
    legend_above(figure)
    return figure


def reading_section(
    words: pd.DataFrame, events: pd.DataFrame, foci: Mapping[str, int], marked: bool = False
) -> Section:
    """The words around each titled row, and a timeline around the first."""
    passages = {
        title: (window(item_rows(words, row), row, MAX_WORDS // len(foci)), row if marked else None)
        for title, row in foci.items()
    }
    title, row = next(iter(foci.items()))
    rows = window(item_rows(words, row), row, TIMELINE_WORDS)
    split = "Each word's predicted time, split by the process that the reader is waiting for."
    timeline = (
        "ACT-R's modules work in parallel. Each bar is one rule firing, retrieval, "
        f"shift of attention or key press; a word appears at its dotted line. From: {title}."
    )
    return Section(
        "Where the time goes",
        [
            Plot("time-by-process", partial(split_figure, words, passages), split),
            Plot("timeline", partial(timeline_figure, words, events, rows), timeline),
        ],
    )
