"""Reading with the parameters of a saved fit. Nothing here needs PyMC or ArviZ."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.errors import InputError
from actr_parse.files import StrPath, read_text, sha256
from actr_parse.progress import say
from actr_parse.reading.model.definition import ReadingModel, load_model
from actr_parse.reading.model.schema import IN_PASSAGES
from actr_parse.reading.model.settings import PYACTR_NUMBERS
from actr_parse.reading.task import NeedsSimulation, Task

FORMAT_VERSION = 2  # of a fit of several data sets; that of one is still written as 1
RUNS_PER_DRAW = 10
RESIDUAL = "sigma_ms"
SLOWNESS = "slowness"  # a factor on every duration, which a fit may add to its model
_REQUIRED = ("files", "model", "memory", "parameters", "converged", "observations_sha256", "loo")


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / "summary.json"
    if not path.is_file():
        raise InputError(f"{folder}: not the folder of a fit: it has no summary.json.")
    try:
        summary = json.loads(read_text(path))
        version = summary["format_version"]
    except (json.JSONDecodeError, RecursionError, KeyError, TypeError):
        raise InputError(f"{path}: damaged, or not the summary of a fit.") from None
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path}: fit format {version}; this release reads up to {FORMAT_VERSION}. "
            "Upgrade actr-parse."
        )
    for key in _REQUIRED:
        if key not in summary:
            raise InputError(f"{path}: damaged: it has no '{key}'.")
    return summary


def stored_file(folder: Path, summary: dict[str, Any], name: str) -> Path:
    path = folder / name
    if not path.is_file() or sha256(path) != summary["files"].get(name):
        raise InputError(f"{path}: missing, damaged, or from another fit. Fit again.")
    return path


def with_slowness(model: ReadingModel) -> ReadingModel:
    slowness = {
        "about": "the average reader's factor on every duration",
        "prior": {"distribution": "Gamma", "alpha": 6, "beta": 6},
    }
    pace = f"({model.file.timing.pace}) * {SLOWNESS}"
    return model.extend(parameters={SLOWNESS: slowness}, timing={"pace": pace})


def _with_fitted_values(model: ReadingModel, fitted: ReadingModel) -> ReadingModel:
    if SLOWNESS in fitted.free and SLOWNESS not in model.parameters:
        model = with_slowness(model)
    for name in fitted.free:
        if name not in model.parameters:
            raise InputError(
                f"{model.source}: no parameter '{name}', which the fit of '{fitted.name}' has. "
                "Leave out --model to read with the fit's own model."
            )
    values = {name: fitted.parameters[name].value for name in fitted.free}
    return model.with_values(
        values, {k: v for k, v in fitted.passage_values.items() if k in values}
    )


def in_data_set(parameter: str, data_set: str) -> str:
    """The name of one data set's own value, in a fit of several."""
    return f"{parameter}[{data_set}]"


def reading_draws(draws: Mapping[str, Floats], summary: Mapping[str, Any]) -> pd.DataFrame:
    """A fit's draws as `read` needs them: a column for sentences, and one for long passages.

    Sentences get the experiments' pooled mean. Where nothing is pooled, each kind of text gets the
    mean over the data sets of its kind, or over the others if there are none.
    """
    table = pd.DataFrame({name: values.ravel() for name, values in draws.items()})
    sets = summary.get("data_sets", {})
    for name in dict.fromkeys(column.partition("[")[0] for column in draws if "[" in column):
        sentences, passages = (
            table.filter([in_data_set(name, s) for s in sets if sets[s]["long_passages"] == kind])
            for kind in (False, True)
        )
        if name not in table:
            table[name] = (passages if sentences.empty else sentences).mean(axis=1)
        if not sentences.empty and not passages.empty:
            table[name + IN_PASSAGES] = passages.mean(axis=1)
    return table[[name for name in table if "[" not in name]]


def at_means(model: ReadingModel, draws: pd.DataFrame) -> ReadingModel:
    """The model with the means of some `reading_draws` as its values."""
    means = draws.mean()
    passages = {k: means[k + IN_PASSAGES] for k in model.free if k + IN_PASSAGES in means}
    return model.with_values({name: means[name] for name in model.free}, passages)


def _from_fit(params: Any, model: ReadingModel | StrPath | None) -> ReadingModel:
    if hasattr(params, "summary"):
        summary, fitted = params.summary, params.model
        table = reading_draws(params.draws, summary)
        table = table.iloc[:: max(1, len(table) // 200)]
    else:
        summary = read_summary(Path(params))
        table = pd.read_csv(stored_file(Path(params), summary, "draws.csv"))
        stored = stored_file(Path(params), summary, "model.toml")
        fitted = replace(load_model(stored), name=summary["model"])
    fitted = fitted.as_fitted(summary)
    fitted = replace(fitted, stored=fitted.file)
    if model is not None:
        other = _with_fitted_values(load_model(model), fitted)
        origin = {"memory": fitted.memory, "fitted": fitted.file.fitted}
        fitted = replace(other, file=other.file.model_copy(update=origin))
    return replace(fitted, draws=table)


def model_with_fit(model: ReadingModel | StrPath | None, params: Any = None) -> ReadingModel:
    """The model to read with. `params` is a fit, or its folder."""
    chosen = load_model(model) if params is None else _from_fit(params, model)
    if not chosen.converged:
        say("warning: these parameters come from a fit that did not converge.")
    return chosen


def predictions_by_draw(task: Task) -> Iterator[Floats]:
    """Milliseconds for each word under each posterior draw that is the task's own.

    A model with noise gives the mean of a few runs, which are the same at every draw.
    """
    if task.draws is None:
        return
    draws = task.draws.filter(task.model.free).to_dict("records")
    try:
        schedule = None if task.program.searched else task.schedule()
    except NeedsSimulation:
        schedule = None
    runs = range(RUNS_PER_DRAW if task.is_noisy() else 1)
    for draw in draws:
        if schedule is None:
            yield task.runs(draw, 0, runs).mean(axis=0)
        else:
            yield schedule.predict(schedule.theta(PYACTR_NUMBERS | task.model.values(draw)))


def with_intervals(task: Task, words: pd.DataFrame, draws_ms: Iterable[Floats]) -> pd.DataFrame:
    """Add the range in which each word's mean reading time should fall 95 times in 100."""
    count, total, squares = 0, np.zeros(len(words)), np.zeros(len(words))
    for ms in draws_ms:
        count, total, squares = count + 1, total + ms, squares + ms**2
    if not count or task.draws is None:
        return words
    residual = task.draws.get(RESIDUAL, task.model.likelihood.sigma_ms or 0)
    variance = np.maximum(squares / count - (total / count) ** 2, 0) + np.mean(residual**2)
    margin = NormalDist().inv_cdf(0.975) * np.sqrt(variance)
    after = list(words.columns).index("predicted_ms") + 1
    words.insert(after, "predicted_ms_low", (words["predicted_ms"] - margin).clip(0).round(1))
    words.insert(after + 1, "predicted_ms_high", (words["predicted_ms"] + margin).round(1))
    return words
