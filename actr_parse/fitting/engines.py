"""The two sources of a data set's predictions: the recorded schedule, and real pyactr runs."""

from typing import Protocol

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.fitting.likelihood import evaluate
from actr_parse.fitting.problem import Share
from actr_parse.reading.model.settings import PYACTR_NUMBERS
from actr_parse.reading.simulation.agent import ImpossibleTime


class Engine(Protocol):
    share: Share

    def words(self, values: Floats) -> Floats:
        """The average reader's ms on each word, for one vector of values."""

    def observations(self, values: Floats, table: pd.DataFrame) -> Floats:
        """The expected ms of each row of `table` (columns), for each row of `values`."""


class Recorded:
    def __init__(self, share: Share) -> None:
        self.share, self.schedule = share, share.task.schedule()

    def words(self, values: Floats) -> Floats:
        known = PYACTR_NUMBERS | self.share.task.model.values(self.share.model_values(values))
        return self.schedule.predict(self.schedule.theta(known))

    def observations(self, values: Floats, table: pd.DataFrame) -> Floats:
        design = self.share.design(table)
        rows = np.ascontiguousarray(self.share.own_values(values))
        return np.array([evaluate(row, design, False)[2] for row in rows])


class Simulated:
    """The mean of a run for each of `seeds`, remembered.

    The seeds are the same at every call (common random numbers), so that the likelihood is a fixed
    function of the parameters, as Metropolis needs.
    """

    def __init__(self, share: Share, seeds: range) -> None:
        self.share, self.seeds = share, seeds
        self.known: dict[bytes, Floats] = {}

    def key(self, values: Floats) -> bytes:
        # Single precision, since a value may come back from the sampled scale off by a last bit.
        return np.array([*self.share.model_values(values).values()], np.float32).tobytes()

    def words(self, values: Floats) -> Floats:
        key = self.key(values)
        if key not in self.known:
            numbers = np.frombuffer(key, np.float32).tolist()
            rounded = dict(zip(self.share.task.model.free, numbers, strict=True))
            try:
                runs = [self.share.task.simulate(rounded, seed=seed) for seed in self.seeds]
            except ImpossibleTime:  # a wild proposal, such as a retrieval of months, is rejected
                runs = [np.full(len(self.share.task.words), np.nan)]
            self.known[key] = np.mean(runs, axis=0)
        return self.known[key]

    def observations(self, values: Floats, table: pd.DataFrame) -> Floats:
        weights = self.share.observations.weights_of(table)
        means = np.array([weights @ self.words(row) for row in values])
        if readers := len(self.share.readers):
            slowness = np.exp(self.share.own_values(values)[:, -readers:])
            means *= slowness[:, table["reader"].to_numpy()]
        return means
