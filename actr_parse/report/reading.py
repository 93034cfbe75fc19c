"""Where a simulated reader's time goes: by word and process, and by module along a timeline."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle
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

MAX_WORDS = 24
TIMELINE_WORDS = 4
# Grey for what is much the same at every word, so that the retrievals stand out. Bottom first.
_PROCESSES = {
    "motor": PALE, "rules": "#aab4bf", "visual": SKY, "lexical": ORANGE, "parsing": BLUE,
    "wh": GREEN, "reanalysis": RED,
}  # fmt: skip
_SPARE = (PINK, YELLOW, "#6b4c9a", "#8c6239", INK)
_LANES = ("visual", "procedural", "retrieval")


def process_colours(words: pd.DataFrame) -> dict[str, str]:
    """A colour for each process that takes any time, in the order of stacking."""
    names = [
        part.removesuffix("_ms") for part in time_parts(words) if words[part].abs().max() > 1e-6
    ]
    own = zip((name for name in names if name not in _PROCESSES), cycle(_SPARE))
    return {name: colour for name, colour in _PROCESSES.items() if name in names} | dict(own)


def window(rows: Sequence[int], centre: int, size: int) -> list[int]:
    """At most `size` neighbouring rows, with `centre` as near their middle as can be."""
    start = min(rows.index(centre) - (size - 1) // 2, len(rows) - size)
    return list(rows[max(start, 0) :][:size])


def item_rows(words: pd.DataFrame, row: int) -> list[int]:
    return np.flatnonzero(words["item"] == words["item"].iloc[row]).tolist()


def label_words(axes: Any, words: Sequence[str], marked: Sequence[int], width_in: float) -> None:
    """Words along the x axis, slanted only if they would collide."""
    labels = [shortened(word) for word in words]
    crowded = max(map(len, labels)) * len(labels) > 12 * width_in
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
    """What each ACT-R module does while the words in `rows`, all of one item, are on the screen."""
    shown = events[events["row"].isin(rows)]
    onsets = shown.groupby("row")["start_ms"].min()
    origin = onsets.min()
    modules = list(dict.fromkeys(shown["module"]))
    lanes = [m for m in _LANES if m in modules] + [m for m in modules if m not in _LANES]
    colours = _PROCESSES | process_colours(words)
    figure, (axes,) = panels(1, 1, 1.0 + 0.5 * len(lanes))
    span = shown["end_ms"].max() - origin
    for process, own in shown.groupby("process", sort=False):
        starts, lengths = own["start_ms"] - origin, own["end_ms"] - own["start_ms"]
        axes.barh(
            own["module"].map(lanes.index), np.maximum(lengths, span / 700), 0.6, starts,
            color=colours.get(process, GREY), edgecolor="white", linewidth=0.3, label=process,
        )  # fmt: skip
    for event in shown.itertuples():
        if (event.end_ms - event.start_ms) / span > 0.0068 * (len(event.name) + 1):
            middle = (event.start_ms + event.end_ms) / 2 - origin
            dark = colours.get(event.process) in (BLUE, GREEN, RED, INK)
            axes.text(
                middle, lanes.index(event.module), event.name, size=7, ha="center", va="center",
                color="white" if dark else INK,
            )  # fmt: skip
    for row, onset in (onsets - origin).items():
        axes.axvline(onset, color=GREY, linewidth=0.7, linestyle=":")
        axes.text(onset, -0.6, " " + shortened(words["word"].iloc[row]), size=12, weight="bold")
    axes.set_yticks(range(len(lanes)), lanes)
    axes.set(xlabel="Time (ms)", xlim=(-span / 200, span * 1.005), ylim=(len(lanes) - 0.5, -1.05))
    axes.spines["left"].set_visible(False)
    axes.tick_params("y", length=0)
    legend_above(figure)
    return figure


def reading_section(
    words: pd.DataFrame, events: pd.DataFrame, foci: Mapping[str, int], marked: bool = False
) -> Section:
    """The words around each titled row, and a timeline around the first."""
    passages = {
        title: (window(item_rows(words, row), row, MAX_WORDS), row if marked else None)
        for title, row in foci.items()
    }
    title, row = next(iter(foci.items()))
    rows = window(item_rows(words, row), row, TIMELINE_WORDS)
    split = "Each word's predicted time, split by the process that the reader is waiting for."
    timeline = (
        f"ACT-R's modules work in parallel ({title}). Each bar is one rule firing, retrieval, "
        "shift of attention or key press; a dotted line is the start of work on a word."
    )
    return Section(
        "Where the time goes",
        [
            Plot("time-by-process", partial(split_figure, words, passages), split),
            Plot("timeline", partial(timeline_figure, words, events, rows), timeline),
        ],
    )
