"""The page that `fit` writes."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from actr_parse.report import fit_figures
from actr_parse.report.page import Alert, Facts, Headlines, Page, Plot, Section, Table
from actr_parse.report.parse_view import explained, parse_section
from actr_parse.report.reading import reading_section

if TYPE_CHECKING:
    from actr_parse.fitting.result import Fit
    from actr_parse.reading.task import Reading, Task

_MAX_PANELS = 32
_TELLING_PLACE = 6
_SHOWN_ELSEWHERE = ("parameters", "problems", "notes", "converged", "accuracy")
_NOT_SHOWN = ("command", "se_sha256")  # a command names files, and so perhaps readers
_MAX_LISTED = 40


def write_fit_report(
    fit: "Fit", folder: Path, reading: "Reading | None" = None, task: "Task | None" = None
) -> None:
    """`reading`, at the posterior means, adds where the time goes; its `task` adds the parse."""
    sections = [result_section(fit), *evidence_sections(fit)]
    if reading is not None:
        words = reading.words.assign(observed_ms=fit.predictions["observed_ms"].to_numpy())
        row = _telling_row(fit.predictions["fitted"].to_numpy(bool), task)
        title = f"item {words['item'].iloc[row]}, around word {words['zone'].iloc[row]}"
        sections.append(reading_section(words, reading.events, {title: row}))
        if task is not None and task.parser.memory:
            sections.append(parse_section([explained(task, title, row)]))
    _page(fit, [*sections, record_section(fit)]).write(folder)


def fit_html(fit: "Fit") -> str:
    """The estimates and the agreement with the data, for a notebook."""
    return _page(fit, [result_section(fit), evidence_sections(fit)[0]]).fragment()


def _page(fit: "Fit", sections: list[Section]) -> Page:
    summary = fit.summary
    subtitle = f"{summary['observations']:,} observations"
    if summary.get("readers"):
        subtitle += f" from {summary['readers']:,} readers"
    return Page(
        f"A Bayesian fit of the {fit.model.name} model", subtitle, sections, convergence_alert(fit)
    )


def convergence_alert(fit: "Fit") -> Alert | None:
    heading = "Do not rely on this fit: it did not converge"
    return None if fit.converged else Alert(heading, fit.summary["problems"])


def _telling_row(fitted: np.ndarray, task: "Task | None") -> int:
    """The first fitted word that is a few words into its sentence, so its parse is worth a look."""
    rows = np.flatnonzero(fitted)
    if task is None:
        return int(rows[0])
    places = task.words.groupby("sentence").cumcount().to_numpy()[rows]
    return int(rows[np.abs(places - _TELLING_PLACE).argmin()])


def _draws(fit: "Fit") -> fit_figures.Draws:
    return dict(list(fit.draws.items())[:_MAX_PANELS])


def result_section(fit: "Fit") -> Section:
    summary, accuracy = fit.summary, fit.summary["accuracy"]
    table = pd.DataFrame.from_dict(summary["parameters"], orient="index")
    table = table.rename_axis("parameter").reset_index()
    scope = "on left-out items" if accuracy["cross_validated"] else "on the fitted data"
    figures = [
        (accuracy["r2"], "{:.2f}", f"R² {scope}"),
        (accuracy["correlation"], "{:.2f}", "correlation with observed times"),
        (accuracy["rmse_ms"], "{:.0f} ms", "root mean squared error"),
        (table["r_hat"].max(), "{:.3f}", "largest R-hat"),
    ]
    formats = {"r_hat": ".3f", "ess_bulk": ",.0f", "ess_tail": ",.0f"}
    blocks: list[Any] = [
        Headlines(
            [(form.format(x).replace("-", "−"), what) for x, form, what in figures if pd.notna(x)]
        ),
        *summary["notes"],
        Table(table, "low and high bound the 95% interval.", formats),
        Plot(
            "posteriors",
            partial(fit_figures.posterior_figure, _draws(fit), fit.prior_draws),
            "Each parameter's posterior. A prior that lies flat beneath it has had little say.",
        ),
    ]
    return Section("Estimates", blocks)


def evidence_sections(fit: "Fit") -> list[Section]:
    """How well the model predicts, and whether the sampler and the likelihood can be trusted."""
    held_out = " Each comes from a fit that left its item out."
    predictions = [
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
    checks = [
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
        Plot(
            "traces",
            partial(fit_figures.trace_figure, _draws(fit)),
            "One colour for each chain. Chains that have converged overlap, and do not drift.",
        ),
    ]
    return [Section("Predicted against observed", predictions), Section("Checks", checks)]


def record_section(fit: "Fit") -> Section:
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
