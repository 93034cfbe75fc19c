"""The page that `garden-path` writes."""

from difflib import SequenceMatcher
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from actr_parse.analysis.garden_path import CONDITIONS, Contrasts, activation_drop, effect_ms
from actr_parse.report.experiment import closing_section, page_of
from actr_parse.report.page import Headlines, Page, Plot, Section, Table
from actr_parse.report.parse_view import explained, parse_section
from actr_parse.report.reading import (
    item_rows,
    label_words,
    process_colours,
    reading_section,
    window,
)
from actr_parse.report.sap import sap_section
from actr_parse.report.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    RED,
    WIDTH_IN,
    legend_above,
    panels,
    shortened,
)  # fmt: skip
from actr_parse.report.trees import trees_section

SHOWN_PAIRS = 4
_MAX_WORDS = 14
_MAX_BARS = 12
_COLOURS = {"ambiguous": BLUE, "control": ORANGE}  # as in the paper's Figure 2


def selection(effects: pd.DataFrame) -> list[int]:
    """Every pair if they are few; otherwise the most typical of each construction in turn."""
    if len(effects) <= SHOWN_PAIRS:
        return list(range(len(effects)))
    groups = effects["construction"]
    oddness = (
        effects["effect_ms"] - effects.groupby(groups)["effect_ms"].transform("median")
    ).abs()
    turn = oddness.groupby(groups).rank(method="first")
    return sorted(np.argsort(turn.to_numpy(), kind="stable")[:SHOWN_PAIRS].tolist())


def pair_title(pair: Any) -> str:
    name = shortened(pair["pair"], 14)
    return f"{name} ({shortened(pair['construction'], 18)})" if pair["construction"] else name


def _aligned(words: pd.DataFrame, pair: Any) -> list[tuple[int | None, int | None]]:
    """The rows of a pair's two sentences side by side, with the critical words opposite."""
    spelt = words["word"].str.lower().str.strip(",.;:!?").to_numpy()
    one, other = (item_rows(words, pair[condition]) for condition in CONDITIONS)
    cuts = one.index(pair["ambiguous"]), other.index(pair["control"])

    def match(left: list[int], right: list[int]) -> list[tuple[int | None, int | None]]:
        steps = SequenceMatcher(None, list(spelt[left]), list(spelt[right]), False).get_opcodes()
        columns: list[tuple[int | None, int | None]] = []
        for kind, a, b, c, d in steps:
            if kind == "equal":
                columns += zip(left[a:b], right[c:d], strict=True)
            else:
                columns += [(row, None) for row in left[a:b]] + [(None, row) for row in right[c:d]]
        return columns

    before = match(one[: cuts[0]], other[: cuts[1]])
    after = match(one[cuts[0] + 1 :], other[cuts[1] + 1 :])
    columns = [*before, (pair["ambiguous"], pair["control"]), *after]
    return [columns[i] for i in window(range(len(columns)), len(before), _MAX_WORDS)]


def _column_label(spellings: list[str]) -> str:
    """What only one sentence has goes in brackets: (which), mended(,)."""
    if len(spellings) == 1:
        return f"({spellings[0]})"
    short, long = sorted(spellings, key=len)
    if short.lower() == long.lower():
        return spellings[0]
    return f"{short}({long[len(short) :]})" if long.startswith(short) else "/".join(spellings)


def profile_figure(words: pd.DataFrame, pairs: pd.DataFrame, column: str) -> Figure:
    """Both sentences of each pair, word by word: activations as bars, or times as lines."""
    figure, axes = panels(len(pairs), 2, 2.6, sharey=True)
    values = words[column].to_numpy(float)
    is_time = column.endswith("_ms")
    gaps = (effect_ms if is_time else activation_drop)(values, pairs)
    for panel, (_, pair), gap in zip(axes, pairs.iterrows(), gaps, strict=True):
        columns = _aligned(words, pair)
        critical = columns.index((pair["ambiguous"], pair["control"]))
        shaded = pair["region_words"] if is_time else 1
        panel.axvspan(critical - 0.5, critical + shaded - 0.5, color=PALE, alpha=0.6, linewidth=0)
        for side, (condition, colour) in enumerate(_COLOURS.items()):
            places = np.array([i for i, rows in enumerate(columns) if rows[side] is not None])
            heights = values[[columns[i][side] for i in places]]
            if is_time:
                panel.plot(
                    places,
                    heights,
                    "o-",
                    color=colour,
                    label=condition,
                    zorder=3 - side,
                    lw=1.4 + 1.4 * side,
                    ms=4 + 3 * side,
                )
            else:
                panel.bar(places + 0.4 * side - 0.2, heights, 0.4, color=colour, label=condition)
        labels = [
            _column_label([words["word"].iloc[row] for row in rows if row is not None])
            for rows in columns
        ]
        label_words(panel, labels, [critical], WIDTH_IN / min(len(pairs), 2))
        panel.set_title(pair_title(pair))
        note = f"{gap:+z.1f} ms" if is_time else f"drop {gap:z.2f}"
        panel.set_title(note.replace("-", "−"), loc="right", color=RED, size=10)
    for panel in axes[::2]:
        panel.set_ylabel("Reading time (ms)" if is_time else "Mean activation")
    legend_above(figure)
    return figure


def effects_figure(effects: pd.DataFrame) -> Figure:
    """Each pair's effect, or each construction's mean, split by the process that causes it."""
    colours = process_colours(effects)
    if len(effects) <= _MAX_BARS:
        groups = np.arange(len(effects))
        names = [pair_title(pair) for _, pair in effects.iterrows()]
    else:
        groups, kinds = pd.factorize(effects["construction"])
        if len(kinds) > 3 * _MAX_BARS:
            groups, kinds = np.zeros_like(groups), [""]
        names = [shortened(kind or "all pairs", 30) for kind in kinds]
    means = effects.select_dtypes("float").groupby(groups).mean()
    figure, (axes,) = panels(1, 1, 0.9 + 0.42 * len(names))
    right, left = np.zeros((2, len(names)))
    for name, colour in colours.items():
        widths = means[f"{name}_ms"].to_numpy()
        axes.barh(
            means.index, widths, 0.6, np.where(widths < 0, left, right), color=colour, label=name
        )
        right, left = right + widths.clip(min=0), left + widths.clip(max=0)
    if len(names) < len(effects):
        spread = np.random.default_rng(0).uniform(-0.22, 0.22, len(effects))
        axes.plot(
            effects["effect_ms"], groups + spread, ".", color=INK, alpha=0.4, label="one pair"
        )
    elif "low_ms" in effects:
        axes.hlines(groups, effects["low_ms"], effects["high_ms"], color=INK, label="95% interval")
    axes.plot(means["effect_ms"], means.index, "D", color="white", mec=INK, label="total")
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(means.index, names)
    axes.use_sticky_edges = False
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel="Ambiguous − control (ms)")
    legend_above(figure)
    return figure


def effects_section(effects: pd.DataFrame, notes: list[str]) -> Section:
    count = len(effects)
    region = "the critical word and the next two"
    columns = ["pair", "construction", "critical_word", "activation_drop", "effect_ms"]
    table = effects[columns + [bound for bound in ("low_ms", "high_ms") if bound in effects]]
    headlines = [
        (f"{(effects['effect_ms'] > 0).sum()} of {count}", "pairs are read slower when ambiguous"),
        (f"{effects['effect_ms'].mean():+.1f} ms", "mean effect, over three words"),
        (
            f"{(effects['activation_drop'] > 0).sum()} of {count}",
            "have lower activation at the critical word",
        ),
    ]
    if effects["activation_drop"].isna().all():
        table, headlines = table.drop(columns="activation_drop"), headlines[:-1]
    if doubtful := int((effects["doubt"] != "").sum()):
        table = table.assign(doubt=effects["doubt"])
        headlines.append((f"{doubtful} of {count}", "have a doubtful parse: see their trees"))
    caption = f"The garden-path effect over {region}, split by the process that causes it."
    formats = dict.fromkeys(("effect_ms", "low_ms", "high_ms"), ".1f") | {"activation_drop": ".2f"}
    return Section(
        "Garden-path effects",
        [
            Headlines(headlines),
            *notes,
            Plot("effects", partial(effects_figure, effects), caption),
            Table(table, "Positive figures mean that the ambiguous sentence is harder.", formats),
        ],
    )


def profiles_section(words: pd.DataFrame, shown: pd.DataFrame, total: int, peeks: bool) -> Section:
    """`peeks` says that activations come from a parser that sees the next word."""
    activation = (
        "Mean activation of the parsing steps retrieved at each word. Lower activation means a "
        "rarer step in a less familiar context. Words in brackets are in one sentence only."
    )
    if peeks:
        activation += " As in the paper, this parser sees the next word; the timed one does not."
    blocks: list[Any] = [
        Plot("activation", partial(profile_figure, words, shown, "activation"), activation),
        Plot(
            "reading-times",
            partial(profile_figure, words, shown, "predicted_ms"),
            "Predicted self-paced reading times. The effect is summed over the shaded words.",
        ),
    ]
    if words["activation"].isna().all():
        del blocks[0]
    if len(shown) < total:
        blocks.insert(0, f"These are {len(shown)} typical pairs; words.csv has all {total}.")
    return Section("Word by word", blocks)


def overview_sections(result: Contrasts) -> list[Section]:
    """The effects, and each shown pair's activations and times."""
    shown = result.pairs.iloc[selection(result.effects)]
    peeks = "timed_activation" in result.words
    return [
        *([sap_section(result.sap)] if result.sap else []),
        effects_section(result.effects, result.task.notes),
        profiles_section(result.words, shown, len(result.pairs), peeks),
    ]


def featured_pairs(result: Contrasts) -> pd.DataFrame:
    """The pairs that the page shows, largest effect first."""
    effects = result.effects["effect_ms"].iloc[selection(result.effects)]
    return result.pairs.loc[effects.sort_values(ascending=False, kind="stable").index]


def mechanism_sections(result: Contrasts) -> list[Section]:
    """Inside the reader: the first featured pair's times, and the parses of them all."""
    pairs = featured_pairs(result)
    foci = [(f"{pair_title(p)}, {c}", p[c]) for _, p in pairs.iterrows() for c in CONDITIONS]
    times = reading_section(result.words, result.events, dict(foci[:2]), marked=True)
    if not result.task.parser.memory:
        return [times]
    return [times, parse_section([explained(result.task, *focus, marked=True) for focus in foci])]


def pair_trees_section(result: Contrasts) -> Section:
    items = result.words["item"].to_numpy()
    titles = {
        items[pair[condition]]: f"{pair_title(pair)}, {condition}"
        for pair in result.pairs.to_dict("records")
        for condition in CONDITIONS
    }
    return trees_section(result.task, titles)


def garden_path_page(result: Contrasts, brief: bool = False) -> Page:
    """A `brief` page suits a notebook cell."""
    sections = overview_sections(result)
    if not brief:
        sections += [*mechanism_sections(result), pair_trees_section(result)]
        sections.append(closing_section(result.task))
    return page_of("Garden paths", result.task, sections)
