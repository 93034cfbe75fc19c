"""The page that `fit` writes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from actr_parse.report import fit_figures
from actr_parse.report.page import Alert, Facts, Headlines, Page, Plot, Section, Table
from actr_parse.report.parse_view import explained, parse_section
from actr_parse.report.reading import reading_section
from actr_parse.report.trees import trees_section

if TYPE_CHECKING:
    from actr_parse.fitting.result import FitRecord
    from actr_parse.reading.task import Reading, Task

_MAX_PANELS = 48
_TELLING_PLACE = 6
_SHOWN_ELSEWHERE = ("parameters", "problems", "notes", "converged", "accuracy", "prior_only")
# A command names files, and so perhaps readers.
_NOT_SHOWN = ("command", "se_sha256", "data_sets", "long_passages")
_MAX_LISTED = 40


def write_fit_report(
    fit: "FitRecord", folder: Path, reading: "Reading | None" = None, task: "Task | None" = None
) -> None:
    """`reading`, at the posterior means, adds where the time goes; its `task` adds the parse."""
    sections = [result_section(fit), *evidence_sections(fit)]
    if reading is not None:
        first = fit.predictions.iloc[: len(reading.words)]  # the first data set's
        words = reading.words.assign(observed_ms=first["observed_ms"].to_numpy())
        row = _telling_row(first["fitted"].to_numpy(bool), task)
        title = f"item {words['item'].iloc[row]}, around word {words['zone'].iloc[row]}"
        sections.append(reading_section(words, reading.events, {title: row}))
        if task is not None and task.parser.memory:
            sections.append(parse_section([explained(task, title, row)]))
    if task is not None:
        sections.append(trees_section(task))
    _page(fit, [*sections, record_section(fit)]).write(folder)


def fit_html(fit: "FitRecord") -> str:
    """The estimates and the agreement with the data, for a notebook."""
    return _page(fit, [result_section(fit), evidence_sections(fit)[0]]).fragment()


def _page(fit: "FitRecord", sections: list[Section]) -> Page:
    summary = fit.summary
    subtitle = f"{summary['observations']:,} observations"
    if "data_sets" in summary:
        subtitle += f" in {len(summary['data_sets'])} data sets"
    elif summary.get("readers"):
        subtitle += f" from {summary['readers']:,} readers"
    return Page(
        f"A Bayesian fit of the {fit.model.name} model", subtitle, sections, convergence_alert(fit)
    )


def convergence_alert(fit: "FitRecord") -> Alert | None:
    heading = "Do not rely on this fit: it did not converge"
    return None if fit.converged else Alert(heading, fit.summary["problems"])


def _telling_row(fitted: np.ndarray, task: "Task | None") -> int:
    """The first fitted word that is a few words into its sentence, so its parse is worth a look."""
    rows = np.flatnonzero(fitted)
    if task is None:
        return int(rows[0])
    places = task.words.groupby("sentence").cumcount().to_numpy()[rows]
    return int(rows[np.abs(places - _TELLING_PLACE).argmin()])


def _draws(fit: "FitRecord") -> fit_figures.Draws:
    return dict(list(fit.draws.items())[:_MAX_PANELS])


def _headlines(figures: list[tuple[float, str, str]]) -> Headlines:
    return Headlines(
        [(form.format(x).replace("-", "−"), what) for x, form, what in figures if pd.notna(x)]
    )


def _accuracy(fit: "FitRecord") -> list[tuple[float, str, str]]:
    accuracy = fit.summary["accuracy"]
    scope = "on left-out items" if accuracy["cross_validated"] else "on the fitted data"
    return [
        (accuracy["r2"], "{:.2f}", f"R² {scope}"),
        (accuracy["correlation"], "{:.2f}", "correlation with observed times"),
        (accuracy["rmse_ms"], "{:.0f} ms", "root mean squared error"),
    ]


def result_section(fit: "FitRecord") -> Section:
    summary = fit.summary
    table = fit.parameters.rename_axis("parameter").reset_index()
    figures = [] if "data_sets" in summary else _accuracy(fit)
    formats = {"r_hat": ".3f", "ess_bulk": ",.0f", "ess_tail": ",.0f", "prior_overlap": ".2f"}
    caption = (
        "low and high bound the 95% interval. prior_overlap is the probability that posterior and "
        "prior have in common: 1 if the data taught nothing, and 0.1 at the least."
    )
    blocks: list[Any] = [
        _headlines([*figures, (table["r_hat"].max(), "{:.3f}", "largest R-hat")]),
        *summary["notes"],
        Table(table, caption, formats),
        Plot(
            "posteriors",
            partial(fit_figures.posterior_figure, _draws(fit), fit.prior_draws),
            "Each parameter's posterior. A prior that lies flat beneath it has had little say.",
        ),
    ]
    return Section("Estimates", blocks)


def evidence_sections(fit: "FitRecord") -> list[Section]:
    """How well the model predicts, and whether the sampler and the likelihood can be trusted."""
    traces = Plot(
        "traces",
        partial(fit_figures.trace_figure, _draws(fit)),
        "One colour for each chain. Chains that have converged overlap, and do not drift.",
    )
    if sections := [_data_set_section(name, own) for name, own in fit.data_sets.items()]:
        return [*sections, Section("Checks", [traces])]
    return [
        Section("Predicted against observed", _predictions(fit)),
        Section("Checks", [*_checks(fit), traces]),
    ]


def _data_set_section(name: str, fit: "FitRecord") -> Section:
    summary = fit.summary
    blocks = [
        _headlines(_accuracy(fit)),
        f"{summary['observations']:,} observations: {summary['likelihood']}.",
        *_predictions(fit),
        *_checks(fit),
    ]
    own = fit.parameters.loc[
        fit.parameters.index.str.endswith(f"[{name}]"), ["mean", "low", "high"]
    ]
    blocks.insert(
        2, Table(own.rename_axis("parameter").reset_index(), "This data set's own values.")
    )
    named = [replace(b, name=f"{b.name}-{name}") if isinstance(b, Plot) else b for b in blocks]
    return Section(f"Data set: {name}", named)


def _predictions(fit: "FitRecord") -> list[Plot]:
    held_out = " Each comes from a fit that left its item out."
    return [
        Plot(
            "predicted-observed",
            partial(fit_figures.agreement_figure, fit.regions),
            "Perfect predictions would lie on the dashed line."
            + held_out * bool(fit.summary["accuracy"]["cross_validated"]),
        ),
        Plot(
            "passages",
            partial(fit_figures.passages_figure, fit.regions),
            "The first fitted words, with the range in which the model expects their means.",
        ),
    ]


def _checks(fit: "FitRecord") -> list[Plot | Table]:
    return [
        Plot(
            "predictive-checks",
            partial(fit_figures.predictive_figure, fit.replicates),
            "The prior should cover the data, and the posterior should resemble them.",
        ),
        Table(
            fit.checks.rename_axis("statistic").reset_index(),
            "Statistics of the times in ms, with the 95% range of simulated data sets.",
            dict.fromkeys(fit.checks.columns, ",.0f"),
        ),
    ]


def record_section(fit: "FitRecord") -> Section:
    entries = {
        name.replace("_", " "): _described(value)
        for name, value in fit.summary.items()
        if name not in _SHOWN_ELSEWHERE + _NOT_SHOWN and value not in (None, {}, [])
    }
    # Labs name each reader's file after the reader, so only the hashes are shown.
    hashes = sorted(digest[:12] for digest in fit.summary["data"].values())
    if hashes:
        entries["data"] = f"{len(hashes)} file(s), SHA-256 {', '.join(hashes[:8])}"
        entries["data"] += " …" * (len(hashes) > 8)
    return Section("How it was made", [Facts(entries)])


def _described(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key.replace('_', ' ')}: {_described(x)}" for key, x in value.items())
    if isinstance(value, list):
        return ", ".join(map(_described, value[:_MAX_LISTED])) + " …" * (len(value) > _MAX_LISTED)
    if isinstance(value, float):
        return f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"
    return str(value)
