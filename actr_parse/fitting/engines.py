"""The two sources of a data set's predictions: the recorded schedule, and simulation."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.fitting.emulator import REACH, Emulator
from actr_parse.fitting.likelihood import Design, evaluate
from actr_parse.fitting.observations import DataSet
from actr_parse.fitting.problem import Share
from actr_parse.reading.model.settings import PYACTR_NUMBERS
from actr_parse.reading.simulation.agent import ImpossibleTime

_RUNS_BEYOND = range(8)  # at values that the emulator does not reach, such as the prior's


class Engine(Protocol):
    share: Share

    def words(self, values: Floats) -> Floats:
        """The average reader's ms on each word, for one vector of values."""

    def observations(self, values: Floats, table: pd.DataFrame) -> tuple[Floats, Floats]:
        """For each row of `values`, the expected ms of each row of `table`, and its SD apart from
        the residual: in ms for a mean, and of the logarithm for a trial.
        """


class Recorded:
    def __init__(self, share: Share) -> None:
        self.share, self.schedule = share, share.task.schedule()

    def words(self, values: Floats) -> Floats:
        known = PYACTR_NUMBERS | self.share.task.model.values(self.share.model_values(values))
        return self.schedule.predict(self.schedule.theta(known))

    def observations(self, values: Floats, table: pd.DataFrame) -> tuple[Floats, Floats]:
        design = self.share.design(table)
        assert isinstance(design, Design)
        rows = np.ascontiguousarray(self.share.own_values(values))
        means = np.array([evaluate(row, design, False)[2] for row in rows])
        return means, np.broadcast_to(design.se, means.shape)


class Outcome(NamedTuple):
    """Over runs: each cell's mean, variance and excess kurtosis, of log times for trials."""

    observed: Floats
    words: Floats
    variance: Floats
    kurtosis: Floats


def outcome(data: DataSet, values: Mapping[str, float], seed: int, runs: range) -> Outcome:
    try:
        ms = data.task.runs(values, seed, runs)
    except ImpossibleTime:  # a wild corner of the priors, such as a retrieval of months
        ms = np.full((len(runs), len(data.task.words)), np.nan)
    cells = (data.observations.cell_weights @ ms.T).T
    with np.errstate(all="ignore"):
        cells = np.log(cells) if data.observations.trials else cells
        squares = (cells - cells.mean(axis=0)) ** 2
        kurtosis = np.nan_to_num((squares**2).mean(axis=0) / squares.mean(axis=0) ** 2 - 3)
    variance = squares.sum(axis=0) / max(len(runs) - 1, 1)
    return Outcome(cells.mean(axis=0), ms.mean(axis=0), variance, kurtosis)


class Emulated:
    def __init__(self, share: Share, emulator: Emulator) -> None:
        self.share, self.emulator = share, emulator
        self.places = [share.places[name] for name in share.task.model.free]

    def words(self, values: Floats) -> Floats:
        return self.emulator.words(values[None, self.places])[0]

    def observations(self, values: Floats, table: pd.DataFrame) -> tuple[Floats, Floats]:
        share, polynomial = self.share, self.emulator.observed
        outputs = polynomial(values[:, self.places])
        is_far = np.abs(polynomial.scores(values[:, self.places])).max(axis=1) > 2 * REACH
        for row in np.flatnonzero(is_far):
            found = outcome(share.data, share.model_values(values[row]), 0, _RUNS_BEYOND)
            outputs[row] = np.append(found.observed, found.variance)[: outputs.shape[1]]
        cell = self.emulator.cell[table.index.to_numpy()]
        errors = np.hypot(table["se"].to_numpy(), self.emulator.error[cell])
        if not share.observations.trials:
            return outputs[:, cell], np.broadcast_to(errors, (len(values), len(cell)))
        level, variance = (part[:, cell] for part in np.split(outputs, 2, axis=1))
        if readers := len(share.readers):
            level += share.own_values(values)[:, -readers:][:, table["reader"].to_numpy()]
        variance = variance.clip(0) + errors**2
        return np.exp(level + variance / 2), np.sqrt(variance)


def engine_of(share: Share) -> Engine:
    emulator = share.data.emulator
    return Recorded(share) if emulator is None else Emulated(share, emulator)
