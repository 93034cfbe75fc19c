"""Posterior modes and cross-validated predictions: seconds, with no sampling or compiling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.data.observed import ReadingTimes
from actr_parse.errors import InputError
from actr_parse.fitting import predictive
from actr_parse.fitting.density import LogDensity
from actr_parse.fitting.engines import Engine, Recorded
from actr_parse.fitting.libraries import quietly
from actr_parse.fitting.modes import STARTS, Modes, climb, find_modes
from actr_parse.fitting.observations import DataSet, model_to_fit
from actr_parse.fitting.problem import Problem
from actr_parse.jobs import run_parts
from actr_parse.reading.fitted import at_means, reading_draws
from actr_parse.reading.model.definition import ReadingModel
from actr_parse.reading.task import Task

MAX_FOLDS = 10


def folds(sets: Sequence[DataSet]) -> list[dict[str, np.ndarray]]:
    """For each data set that is cross-validated, the items that each fold leaves out.

    A fold has one item of each, or more if there are over ten. Beside long passages, experiments
    stay whole in every fold: they are there to fix what passages cannot.
    """
    items = {data.name: data.observations.table["item"].unique() for data in sets}
    able = [data for data in sets if len(items[data.name]) > 1 and not data.observations.averaged]
    names = [data.name for data in [data for data in able if data.long_passages] or able]
    if not names:
        raise InputError(
            "--cross-validate needs reading times for at least two items, not means over items."
        )
    count = min(MAX_FOLDS, max(len(items[name]) for name in names))
    return [{name: items[name][fold::MAX_FOLDS] for name in names} for fold in range(count)]


def training_tables(problem: Problem) -> list[list[pd.DataFrame]]:
    """For each fold, the observations that each data set keeps."""
    tables = {data.name: data.observations.table for data in problem.sets}
    return [
        [table[~table["item"].isin(fold.get(name, ()))] for name, table in tables.items()]
        for fold in folds(problem.sets)
    ]


def _highest_peak(starts: Floats, scale: Floats, density: LogDensity) -> Floats:
    with quietly():
        return max((climb(density, start, scale) for start in starts), key=lambda peak: peak[1])[0]


def refits(problem: Problem, modes: Modes, compiled: bool, jobs: int = 1) -> Floats:
    """The values at the mode of each fold's training data, climbing from each full-data peak."""
    # The readers' SDs have the last columns, and are held, as they were for the full data.
    scale = modes.scale[:, : -len(modes.pooling)] if problem.readers else modes.scale
    densities = [problem.density(compiled, modes.pooling, own) for own in training_tables(problem)]
    # Only a compiled density may be shared by threads.
    work = partial(_highest_peak, modes.points, scale)
    points = run_parts(work, densities, jobs, "Cross-validating", threads=compiled)
    return problem.values(np.array(points), modes.pooling)


def held_out_ms(
    problem: Problem, engine: Engine, fitted: Floats | None, others_ms: Floats
) -> Floats | None:
    """Each word's time by the fold that left it out, if any fold left out items of this data set.

    Items without data keep `others_ms`.
    """
    data = engine.share.data
    if fitted is None or data.name not in folds(problem.sets)[0]:
        return None
    item, ms = pd.factorize(data.task.words["item"])[0], others_ms.copy()
    for fold, values in zip(folds(problem.sets), fitted, strict=True):
        rows = np.isin(item, fold[data.name])
        ms[rows] = engine.words(values)[rows]
    return ms


@dataclass(frozen=True)
class JointMode:
    """The highest peak of a posterior. `model` reads with its `values`.

    By data set, `predicted_ms` has each word's time, held out where `scores` says
    `cross_validated`, and `observations` what was fitted, with its own `predicted_ms`.
    """

    values: dict[str, float]
    log_posterior: float
    model: ReadingModel
    predicted_ms: dict[str, Floats]
    observations: dict[str, pd.DataFrame]
    scores: pd.DataFrame


def _peak(sets: Sequence[DataSet], starts: int, cross_validate: bool) -> JointMode:
    problem = Problem(sets)
    with quietly():
        modes = find_modes(problem, np.random.default_rng(0), False, starts)
        fitted = refits(problem, modes, False) if cross_validate else None
        height, _ = problem.density(False, modes.pooling)(modes.points[0])
    values = problem.values(modes.points, modes.pooling)[0]
    predicted, tables, scores = {}, {}, {}
    for share in problem.shares:
        name, engine, table = share.data.name, Recorded(share), share.observations.table
        held_out = held_out_ms(problem, engine, fitted, engine.words(values))
        ms = predicted[name] = engine.words(values) if held_out is None else held_out
        word = share.task.words["word"].to_numpy()[table["first_row"]]
        tables[name] = table.assign(word=word, predicted_ms=share.observations.weights @ ms)
        scores[name] = predictive.accuracy(share, ms) | {"cross_validated": held_out is not None}
    named = {name: values[[problem.names.index(name)]] for name in problem.reported}
    kinds = {data.name: {"long_passages": data.long_passages} for data in sets}
    model = at_means(problem.model, reading_draws(named, {"data_sets": kinds}))
    numbers = {name: value.item() for name, value in named.items()}
    by_name = pd.DataFrame.from_dict(scores, orient="index")
    return JointMode(numbers, height, model, predicted, tables, by_name)


def joint_mode(
    data: Mapping[str, tuple[Task, ReadingTimes]],
    model: ReadingModel | None = None,
    *,
    free: Sequence[str] | None = None,
    cross_validate: bool = False,
    starts: int = STARTS,
) -> JointMode:
    """What `fit` would find for these data sets, without the sampling or the check against pyactr.

    `model` takes the place of the tasks' own, and reads the parses that they hold.
    """
    tasks, times = zip(*data.values(), strict=True)
    model = model_to_fit(model or tasks[0].model, times, free)
    sets = [DataSet.of(task.with_model(model), own, name) for name, (task, own) in data.items()]
    return _peak(sets, starts, cross_validate)


def posterior_mode(task: Task, times: ReadingTimes, starts: int = STARTS) -> dict[str, float]:
    """The free parameters at the highest peak. The schedule is not checked against pyactr."""
    values = _peak([DataSet.of(task, times)], starts, False).values
    return {name: values[name] for name in task.model.free}


def cross_validated_ms(task: Task, times: ReadingTimes, starts: int = STARTS) -> Floats:
    """What `fit --cross-validate` predicts for each word, without the sampling or the check."""
    return _peak([DataSet.of(task, times)], starts, True).predicted_ms[""]
