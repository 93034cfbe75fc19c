"""The two sources of predictions: the recorded schedule, and real pyactr runs."""

from typing import Protocol

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.fitting.likelihood import evaluate
from actr_parse.fitting.problem import Problem
from actr_parse.reading.model.settings import PYACTR_NUMBERS
from actr_parse.reading.simulation.agent import ImpossibleTime


class Engine(Protocol):
    def words(self, values: Floats) -> Floats:
        """The average reader's ms on each word, for one vector of values."""

    def observations(self, values: Floats, table: pd.DataFrame) -> Floats:
        """The expected ms of each row of `table` (columns), for each row of `values`."""


def region_sums(ms: Floats, table: pd.DataFrame) -> Floats:
    before = np.concatenate([[0], np.cumsum(ms)])
    return before[table["last_row"].to_numpy() + 1] - before[table["first_row"].to_numpy()]


class Recorded:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.schedule = problem, problem.task.schedule()

    def words(self, values: Floats) -> Floats:
        known = PYACTR_NUMBERS | self.problem.task.model.values(self.problem.model_values(values))
        return self.schedule.predict(self.schedule.theta(known))

    def observations(self, values: Floats, table: pd.DataFrame) -> Floats:
        design = self.problem.design(table)
        return np.array([evaluate(row, design, False)[2] for row in np.ascontiguousarray(values)])


class Simulated:
    """The mean of a run for each of `seeds`, remembered.

    The seeds are the same at every call (common random numbers), so that the likelihood is a fixed
    function of the parameters, as Metropolis needs.
    """

    def __init__(self, problem: Problem, seeds: range) -> None:
        self.problem, self.seeds = problem, seeds
        self.known: dict[bytes, Floats] = {}

    def key(self, values: Floats) -> bytes:
        # Single precision, since a value may come back from the sampled scale off by a last bit.
        return values[: len(self.problem.task.model.free)].astype(np.float32).tobytes()

    def words(self, values: Floats) -> Floats:
        key = self.key(values)
        if key not in self.known:
            rounded = self.problem.model_values(np.frombuffer(key, np.float32))
            try:
                runs = [self.problem.task.simulate(rounded, seed=seed) for seed in self.seeds]
            except ImpossibleTime:  # a wild proposal, such as a retrieval of months, is rejected
                runs = [np.full(len(self.problem.task.words), np.nan)]
            self.known[key] = np.mean(runs, axis=0)
        return self.known[key]

    def observations(self, values: Floats, table: pd.DataFrame) -> Floats:
        means = np.array([region_sums(self.words(row), table) for row in values])
        if self.problem.readers:
            means *= np.exp(values[:, -self.problem.readers :])[:, table["reader"].to_numpy()]
        return means
