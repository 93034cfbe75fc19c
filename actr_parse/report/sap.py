"""A model's garden-path effects beside those of the SAP Benchmark."""

from functools import partial

from matplotlib.figure import Figure

from actr_parse.analysis.sap import SapScore
from actr_parse.report.page import Plot, Section, Table
from actr_parse.report.style import GREY, INK, PALETTE, RED, legend_above, panels


def sap_figure(score: SapScore) -> Figure:
    """Means by construction, then the model and GPT-2 against readers, item by item."""
    figure, (bars, *scatters) = panels(3, 3, 3.3)
    means = score.constructions
    sources = {
        "readers": ("readers_ms", INK),
        "model": ("effect_ms", RED),
        "GPT-2": ("gpt2_ms", GREY),
    }
    for place, (name, (column, colour)) in enumerate(sources.items()):
        drawn = bars.bar(
            means.index + 0.28 * (place - 1), means[column], 0.28, color=colour, label=name
        )
        bars.bar_label(drawn, fmt="{:z.0f}", size=8)
    bars.set_xticks(means.index, means["construction"])
    bars.set(title="By construction", ylabel="Garden-path effect (ms)")
    for panel, row in zip(scatters, score.correlations.itertuples(), strict=True):
        for (name, own), colour in zip(score.items.groupby("construction"), PALETTE, strict=False):
            panel.plot(
                own[sources[row.predictor][0]],
                own["readers_ms"],
                "o",
                ms=4,
                color=colour,
                label=name,
            )
        panel.set_title(f"By item: {row.predictor}, r = {row.r:.2f}")
        panel.set(xlabel=f"Effect in {row.predictor} (ms)", ylabel="Effect in readers (ms)")
    legend_above(figure)
    return figure


def sap_section(score: SapScore) -> Section:
    times = dict.fromkeys(("effect_ms", "se_ms", "readers_ms", "gpt2_ms"), ".1f")
    return Section(
        "Against readers and GPT-2",
        [
            Plot(
                "sap",
                partial(sap_figure, score),
                "Readers' and GPT-2's effects are from the SAP Benchmark (Huang et al. 2024).",
            ),
            Table(score.constructions, "effect_ms is the model's mean over pairs.", times),
            Table(
                score.correlations,
                "Correlation with readers over the items, and with construction means removed.",
                {"r": ".2f", "r_within_constructions": ".2f"},
            ),
        ],
    )
