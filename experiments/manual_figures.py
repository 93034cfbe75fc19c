"""Draw the manual's figures into docs/figures: `make figures`. Needs Natural Stories."""

import shutil
import tempfile
from itertools import pairwise
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import actr_parse
from actr_parse.data.times import load_times
from actr_parse.report.fit_figures import agreement_figure
from actr_parse.report.style import BLUE, GREY, INK, PALE, house_style, rendered

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
HORSE = pd.DataFrame(
    {
        "pair": "horse",
        "condition": ["ambiguous", "control"],
        "sentence": [f"The horse {more}raced past the barn fell." for more in ("", "which was ")],
        "critical": [7, 9],
    }
)
# Each stage's column, row, name and package.
STAGES = {
    "treebank": (0, 0, "Treebank", "trees"),
    "steps": (1, 0, "Parsing steps", "transitions"),
    "memory": (2, 0, "Memory", "memory"),
    "text": (1, 1, "Text", "data, language"),
    "parse": (2, 1, "Parser", "parsing"),
    "model": (3, 0, "Model file", "reading.model"),
    "pyactr": (3, 1, "Reader in pyactr", "reading.simulation"),
    "schedule": (4, 1, "Schedule", "reading.schedule"),
    "times": (3, 2, "Reading times", "data"),
    "fit": (4, 2, "Fit", "fitting"),
    "predictions": (4, 0, "Predicted times", "analysis, report"),
}
PATHS = (
    "treebank steps memory parse",
    "text parse pyactr schedule predictions",
    "model pyactr",
    "schedule fit",
    "times fit",
)
INPUTS = ("treebank", "text", "model", "times")


def copy_from_report(items, names):
    """The figures are those that users get, so that the manual cannot flatter them."""
    with tempfile.TemporaryDirectory() as folder:
        actr_parse.garden_path(items, out=folder, jobs=1)
        for name, own_name in names.items():
            shutil.copyfile(Path(folder, "figures", f"{name}.png"), FIGURES / f"{own_name}.png")


def predicted_observed():
    times = load_times("natural-stories", items="1-5")
    predicted = actr_parse.read(times.text, practice=0, jobs=1)["predicted_ms"].to_numpy()
    observed = times.observations
    table = {"predicted_ms": predicted[observed["first_row"]], "observed_ms": observed["rt"]}
    return agreement_figure(pd.DataFrame(table))


def architecture():
    figure = Figure(figsize=(10, 3.6))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, 4.5), ylim=(2.5, -0.5))
    axes.set_axis_off()
    for key, (x, y, name, package) in STAGES.items():
        colours = {"fc": PALE, "ec": GREY} if key in INPUTS else {"fc": "white", "ec": BLUE}
        axes.fill(
            [x - 0.41, x + 0.41, x + 0.41, x - 0.41], [y - 0.3] * 2 + [y + 0.3] * 2, **colours
        )
        axes.text(x, y - 0.09, name, ha="center", va="center", weight="bold", size=10.5)
        axes.text(x, y + 0.13, package, ha="center", va="center", family="monospace", size=9.5)
    for path in map(str.split, PATHS):
        for (x0, y0, *_), (x1, y1, *_) in pairwise(STAGES[key] for key in path):
            dx, dy = 0.41 * (x1 - x0), 0.3 * (y1 - y0)
            arrow = {"arrowstyle": "-|>", "color": INK}
            axes.annotate("", (x1 - dx, y1 - dy), (x0 + dx, y0 + dy), arrowprops=arrow)
    return figure


if __name__ == "__main__":
    copy_from_report(None, {"reading-times": "garden-paths"})
    copy_from_report(HORSE, {"parse-growth": "parse-growth", "timeline": "timeline"})
    for draw in (predicted_observed, architecture):
        with house_style():
            name = draw.__name__.replace("_", "-")
            (FIGURES / f"{name}.png").write_bytes(rendered(draw(), "png"))
