"""Posterior modes and cross-validated predictions: seconds, with no sampling or compiling."""

from functools import partial

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.data.observed import ReadingTimes
from actr_parse.errors import InputError
from actr_parse.fitting.density import READER_SDS, LogDensity
from actr_parse.fitting.engines import Engine, Recorded
from actr_parse.fitting.libraries import quietly
from actr_parse.fitting.modes import STARTS, Modes, climb, find_modes
from actr_parse.fitting.observations import Observations, choose_observations
from actr_parse.fitting.problem import Problem
from actr_parse.jobs import run_parts
from actr_parse.reading.task import Task

MAX_FOLDS = 10


def folds(observations: Observations) -> list[np.ndarray]:
    """The items of each fold: one each, or dealt out in turn if there are more than ten."""
    items = observations.table["item"].unique()
    if len(items) < 2:
        raise InputError("--cross-validate needs reading times for at least two items.")
    return [items[fold::MAX_FOLDS] for fold in range(min(len(items), MAX_FOLDS))]


def training_tables(observations: Observations) -> list[pd.DataFrame]:
    table = observations.table
    return [table[~table["item"].isin(fold)] for fold in folds(observations)]


def _highest_peak(starts: Floats, scale: Floats, density: LogDensity) -> Floats:
    with quietly():
        return max((climb(density, start, scale) for start in starts), key=lambda peak: peak[1])[0]


def refits(problem: Problem, modes: Modes, compiled: bool, jobs: int = 1) -> Floats:
    """The values at the mode of each fold's training data, climbing from each full-data peak."""
    # The readers' SDs have the last columns, and are held, as they were for the full data.
    scale = modes.scale[:, : -len(READER_SDS)] if problem.readers else modes.scale
    tables = training_tables(problem.observations)
    densities = [problem.density(compiled, modes.pooling, table) for table in tables]
    # Only a compiled density may be shared by threads.
    work = partial(_highest_peak, modes.points, scale)
    points = run_parts(work, densities, jobs, "Cross-validating", threads=compiled)
    return problem.values(np.array(points), modes.pooling)


def held_out_ms(problem: Problem, engine: Engine, fitted: Floats, others_ms: Floats) -> Floats:
    """Each word's time by the fold that left it out. Items without data keep `others_ms`."""
    item, ms = pd.factorize(problem.task.words["item"])[0], others_ms.copy()
    for fold, values in zip(folds(problem.observations), fitted, strict=True):
        rows = np.isin(item, fold)
        ms[rows] = engine.words(values)[rows]
    return ms


def _modes(task: Task, times: ReadingTimes, starts: int) -> tuple[Problem, Modes, Floats]:
    problem = Problem(task, choose_observations(task, times))
    with quietly():
        modes = find_modes(problem, np.random.default_rng(0), False, starts)
    return problem, modes, problem.values(modes.points, modes.pooling)[0]


def posterior_mode(task: Task, times: ReadingTimes, starts: int = STARTS) -> dict[str, float]:
    """The free parameters at the highest peak. The schedule is not checked against pyactr."""
    problem, _, values = _modes(task, times, starts)
    return problem.model_values(values)


def cross_validated_ms(task: Task, times: ReadingTimes, starts: int = STARTS) -> Floats:
    """What `fit --cross-validate` predicts for each word, without the sampling or the check."""
    problem, modes, values = _modes(task, times, starts)
    engine = Recorded(problem)
    with quietly():
        return held_out_ms(problem, engine, refits(problem, modes, False), engine.words(values))
